--- Landing one session, or several in turn.
local actions = require("tyba.actions")
local ask = require("tyba.ask")
local bar = require("tyba.view.bar")
local client = require("tyba.client")
local describe = require("tyba.describe")
local diff = require("tyba.view.diff")
local finish = require("tyba.flow.finish")
local form = require("tyba.view.form")
local grid = require("tyba.view.grid")
local say = require("tyba.say")
local sessions = require("tyba.sessions")
local task = require("tyba.task")

local M = {}

--- The options of each session's last merge, so that the cure of a refusal repeats that merge.
---@type table<string, table>
local tried = {}

--- By repository, the check that was last typed, which the next merge is likely to want too.
---@type table<string, string>
local last_checks = {}

--- Each cure changes the options in one way.
---@type table<string, async fun(session: tyba.Session): table>
local cures = {
  commit = function()
    return { commit = true }
  end,
  message = function()
    return { message = ask.input("Commit message") }
  end,
  into = function(session)
    return { into = ask.input("Merge into", nil, client.call("listChoices", { repo = session.repo }).branches) }
  end,
}

---@async
---@param session tyba.Session
local function confirm_stranger(session)
  if session.untrusted then
    ask.confirm(("%s is a pull request that you have not trusted. Merge it?"):format(session.name), "Merge it")
  end
end

--- Asks how to merge. While its diff is open, only what that shows may land.
---@async
---@param session tyba.Session
---@return table
local function ask_options(session)
  local shown = diff.shown(session)
  local what = shown and ("%s, as reviewed at %s,"):format(session.name, shown.head:sub(1, 7)) or session.name
  local into = session.status and session.status.target or "the branch that it came from"
  local choice = ask.choose(("Merge %s into %s?"):format(what, into), {
    { label = "Cancel" },
    { label = "Merge", squash = false },
    { label = "Squash into one commit", squash = true },
    { label = "Merge if a check passes", squash = false, checked = true },
  })
  if choice.squash == nil then
    task.cancel()
  end
  confirm_stranger(session)
  local check = choice.checked and ask.input("Check that must pass", last_checks[session.repo])
  last_checks[session.repo] = check or last_checks[session.repo]
  return { squash = choice.squash, check = check, reviewed = shown and shown.revision }
end

---@async
---@param session tyba.Session
---@param cure string? one of cures
function M.one(session, cure)
  if cure and not cures[cure] then
    task.fail("%q is not commit, message or into", cure)
  end
  local options = cure and tried[session.id] or ask_options(session)
  options = vim.tbl_extend("force", options, cure and cures[cure](session) or {})
  tried[session.id] = options
  local ok, result = pcall(client.work, "merging " .. session.name, "merge", sessions.target(session, options))
  if not ok and result.code == "confirm-full-access" then
    ask.confirm(result.message, "Run with full access")
    local confirmed = vim.tbl_extend("force", sessions.target(session, options), { confirmFullAccess = true })
    ok, result = pcall(client.work, "merging " .. session.name, "merge", confirmed)
  end
  if not ok then
    error(result, 0)
  end
  tried[session.id] = nil
  local merged = result ---@type tyba.Merge
  say.notices(session.name, merged.notices)
  finish.offer_removal(session, ("Merged into %s as %s."):format(merged.into, merged.commit:sub(1, 7)))
end

---@param repo string
---@param landings tyba.Landing[]
local function show_landings(repo, landings)
  local buf = grid.open("queue", { repo = repo })
  ---@async
  local function cure()
    local refusal = grid.selected(landings).refusal or task.fail("that one has landed")
    error(vim.tbl_extend("error", refusal, { repo = repo }), 0)
  end
  local rows = vim.tbl_map(function(landing)
    local offer = vim.tbl_get(landing, "refusal", "next", 1)
    return {
      { describe.name(landing.name) },
      { offer and offer.label or "", "TybaKey" },
      landing.landed and { "✓ " .. landing.text, "TybaOk" } or { "✗ " .. landing.text, "TybaError" },
    }
  end, landings)
  ---@async
  local function step()
    local offer = vim.tbl_get(grid.selected(landings), "refusal", "next", 1)
    actions.take(repo, offer or task.fail("there is no step to take"))
  end
  bar.title(buf, { { "Merge queue", "TybaTitle" } }, {
    { key = ".", label = "next step", run = step },
    { key = "<CR>", label = "why, and all the steps", run = cure },
    bar.quit,
  })
  grid.write(buf, { "NAME", "NEXT", "RESULT" }, rows, "Nothing was merged.")
  for _, landing in ipairs(landings) do
    say.notices(landing.name, landing.notices)
  end
end

--- Lands the sessions that are named in a form, one on each line, in that order.
---@async
---@param repo string
---@param names string?
function M.queue(repo, names)
  local by_name, ready = {}, {}
  for _, session in ipairs(sessions.of(repo)) do
    by_name[session.name] = session
    local status = session.status
    if status and status.ahead > 0 and not status.merged and session.summary.level ~= "busy" then
      table.insert(ready, session.name)
    end
  end
  local landings = form.run({
    title = "Merge in this order",
    target = { repo = repo },
    verb = "merge",
    placeholder = "One session's name on each line",
    text = names and names:gsub("%s+", "\n") or table.concat(ready, "\n"),
    fields = {
      { key = "gc", name = "check", label = "check", empty = "that of the settings, if any" },
      { key = "gs", name = "squash", label = "squash", switch = true },
      { key = "gu", name = "commit", label = "commit first", switch = true },
      { key = "gx", name = "remove", label = "remove after", switch = true },
    },
    ---@async
    submit = function(text, options)
      local params = vim.tbl_extend("error", options, { repo = repo, sessions = {}, reviewed = vim.empty_dict() })
      for name in (text or task.fail("name a session first")):gmatch("%S+") do
        local session = by_name[name] or task.fail("there is no session %s", name)
        confirm_stranger(session)
        table.insert(params.sessions, session.id)
        params.reviewed[session.id] = (diff.shown(session) or {}).revision
        tried[session.id] = { squash = options.squash, check = options.check, commit = options.commit }
      end
      return client.work("merging", "mergeQueue", params)
    end,
  })
  show_landings(repo, landings)
end

return M
