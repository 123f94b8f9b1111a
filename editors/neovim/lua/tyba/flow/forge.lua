--- Pushing a session's branch, and its pull request.
local ask = require("tyba.ask")
local client = require("tyba.client")
local form = require("tyba.view.form")
local log = require("tyba.view.log")
local say = require("tyba.say")
local servers = require("tyba.flow.servers")
local sessions = require("tyba.sessions")
local task = require("tyba.task")

local M = {}

---@async
---@param session tyba.Session
function M.push(session)
  local pushed = client.work("pushing " .. session.name, "push", sessions.target(session)) ---@type tyba.Push
  say.notices(session.name, pushed.notices)
  say.info("pushed %s to %s", pushed.branch, pushed.remote)
end

--- Opens the session's pull request on its forge, or shows the one that it has.
---@async
---@param session tyba.Session
function M.pull_request(session)
  ---@async
  local function open(text, options)
    local title, body = (text or ""):match("^([^\n]+)%s*(.*)")
    local params = sessions.target(session, { title = title, body = body, draft = options.draft })
    return client.work("asking the forge", "pullRequest", params)
  end
  ---@type tyba.OpenedPullRequest
  local opened = session.pullRequest and open(nil, {})
    or form.run({
      title = "Pull request of " .. session.name,
      target = sessions.target(session),
      verb = "push and open",
      placeholder = "A title, then the description; left empty, they come from the commits",
      fields = { { key = "gd", name = "draft", label = "draft", switch = true } },
      submit = open,
    })
  say.notices(session.name, opened.notices)
  if
    ask.whether(("Pull request %d is at %s"):format(opened.number, opened.url), "Open it in a browser", "Stay here")
  then
    servers.open_url(opened.url)
  end
end

---@async
---@param session tyba.Session
function M.repair(session)
  local choice = ask.choose(("Have the agent repair the pull request of %s, and push?"):format(session.name), {
    { label = "Cancel" },
    { label = "Once", watch = false },
    { label = "Now, and after each new failure", watch = true },
  })
  if choice.watch == nil then
    task.cancel()
  end
  log.open(
    client.work("asking the forge", "repair", sessions.target(session, { pr = true, watch = choice.watch })),
    "agent"
  )
end

return M
