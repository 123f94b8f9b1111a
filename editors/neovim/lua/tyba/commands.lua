--- Every subcommand of :Tyba. Completion, menus and pickers are all made from this table.
local client = require("tyba.client")
local say = require("tyba.say")
local sessions = require("tyba.sessions")

---@class tyba.Command
---@field name string
---@field label string
---@field on? string the session action that puts it in a menu; "any" for every session that is not removed
---@field session? async fun(session: tyba.Session, text: string?, bang: boolean)
---@field repo? async fun(repo: string, text: string?, bang: boolean) with session, runs when none is meant

--- A function of a module that is loaded on first use. A fixed argument replaces the typed text.
---@param module string
---@param name string
---@param fixed? any
---@return function
local function from(module, name, fixed)
  return function(subject, text, bang)
    require("tyba." .. module)[name](subject, fixed or text, bang)
  end
end

--- A method that needs nothing but the session.
---@param method string
---@param done string
---@return function
local function call(method, done)
  ---@async
  return function(session)
    client.call(method, sessions.target(session))
    say.info(done, session.name)
  end
end

-- stylua: ignore
---@type tyba.Command[]
return {
  { name = "attach",   label = "Open the agent's terminal",   on = "attach",      session = from("view.terminal", "attach") },
  { name = "resume",   label = "Resume the conversation",     on = "resume",      session = from("flow.agent", "resume") },
  { name = "start",    label = "Start an agent",              on = "start",       session = from("flow.agent", "start") },
  { name = "headless", label = "Run an agent headless",       on = "start",       session = from("flow.agent", "headless") },
  { name = "repair",   label = "Repair until a check passes", on = "repair",      session = from("flow.agent", "repair") },
  { name = "output",   label = "Show the headless output",    on = "agentLog",    session = from("view.log", "open", "agent") },
  { name = "trust",    label = "Trust this pull request",     on = "trust",       session = from("flow.setup", "trust") },
  { name = "review",   label = "Review the .tyba/ files",     on = "review",      session = from("flow.setup", "review"),
                                                                                  repo = from("flow.consent", "checkout") },
  { name = "logs",     label = "Show the setup log",          on = "setupLog",    session = from("view.log", "open", "setup") },
  { name = "setup",    label = "Run setup again",             on = "runSetup",    session = from("flow.setup", "run") },
  { name = "cancel",   label = "Cancel setup",                on = "cancelSetup", session = call("cancelSetup", "cancelled the setup of %s") },
  { name = "open",     label = "Open the worktree",           on = "open",        session = from("flow.inspect", "open") },
  { name = "exec",     label = "Open a shell in the sandbox", on = "open",        session = from("view.terminal", "exec") },
  { name = "env",      label = "Explain the environment",     on = "open",        session = from("flow.inspect", "env") },
  { name = "info",     label = "Show details and notices",    on = "any",         session = from("flow.inspect", "info") },
  { name = "diff",     label = "Show the changes",            on = "diff",        session = from("view.diff", "open") },
  { name = "merge",    label = "Merge or squash",             on = "merge",       session = from("flow.finish", "merge") },
  { name = "stop",     label = "Stop all that it runs",       on = "stop",        session = call("stopSession", "stopped %s") },
  { name = "remove",   label = "Remove",                      on = "remove",      session = from("flow.finish", "remove") },
  { name = "restore",  label = "Restore",                     on = "restore",     session = from("flow.finish", "restore") },

  { name = "new",       label = "New session",                       repo = from("flow.create", "new") },
  { name = "branch",    label = "New session on an existing branch", repo = from("flow.create", "branch") },
  { name = "pr",        label = "New session from a pull request",   repo = from("flow.create", "pull_request") },
  { name = "list",      label = "List the sessions",                 repo = from("view.list", "open") },
  { name = "revoke",    label = "Revoke an approval",                repo = from("flow.consent", "revoke") },
  { name = "settings",  label = "Your commands and grants",          repo = from("flow.repo", "settings") },
  { name = "schedules", label = "Schedules",                         repo = from("view.schedules", "open") },
  { name = "timer",     label = "Run schedules with no editor open", repo = from("flow.schedule", "timer") },
  { name = "prune",     label = "Prune merged sessions",             repo = from("flow.finish", "prune") },
  { name = "warm",      label = "Prepare a spare worktree",          repo = from("flow.repo", "warm") },
  { name = "relink",    label = "Relink after moving the checkout",  repo = from("flow.repo", "relink") },
  { name = "doctor",    label = "Check the installation",            repo = from("health", "open") },
}
