--- Tells the user of changes that need them. It never asks or opens anything: they may be typing.
local describe = require("tyba.describe")
local say = require("tyba.say")
local sessions = require("tyba.sessions")
local sight = require("tyba.sight")

local M = {}

---@type table<tyba.Level, integer>
local severities = { attention = vim.log.levels.WARN, error = vim.log.levels.ERROR }

--- Tells something of a session, with the subcommand that leads on. A long name is left out of that command, which then asks.
---@param level integer
---@param session tyba.Session
---@param text string
---@param command "next"|"menu"|"info"
local function tell(level, session, text, command)
  local name = describe.name(session.name)
  local is_named = command ~= "next" and #session.name <= 12
  say.aside(
    level,
    ("%s: %s"):format(name, text),
    (" (:Tyba %s)"):format(is_named and command .. " " .. name or command)
  )
end

--- Gives a session's summary once, unless it is of an agent whose terminal the user is looking at.
---@param session tyba.Session
function M.tell_news(session)
  if vim.startswith(session.summary.alert, "agent") and sight.on_screen(session) then
    return
  end
  local severity = severities[session.summary.level] or vim.log.levels.INFO
  local news, cause = session.summary.text, session.summary.detail
  if cause and session.summary.level == "error" then
    news = news .. ": " .. cause
  end
  tell(severity, session, news, sessions.needs_user(session) and "next" or "menu")
end

---@param session tyba.Session?
---@return string[]
local function held_hosts(session)
  return vim
    .iter(session and session.network or {})
    :map(function(request)
      return request.verdict == "waiting" and request.pattern or nil
    end)
    :totable()
end

--- Tells of connections that have begun to wait, of how a pull request's repair ended, and of new notices.
---@param before tyba.Session?
---@param session tyba.Session
function M.tell_changes(before, session)
  for _, host in ipairs(held_hosts(session)) do
    if not vim.list_contains(held_hosts(before), host) then
      tell(vim.log.levels.WARN, session, "asks to reach " .. host, "next")
    end
  end
  local verdict = vim.tbl_get(session, "pullRequest", "verdict")
  local is_new = before and verdict and verdict ~= vim.tbl_get(before, "pullRequest", "verdict")
  if is_new and verdict ~= session.summary.detail then -- in the summary, it comes as an alert
    tell(vim.log.levels.INFO, session, verdict, "info")
  end
  -- A notice would take the place of a failure's own message.
  for _, notice in ipairs((session.removed or session.summary.level == "error") and {} or session.notices) do
    if not vim.list_contains(before and before.notices or {}, notice) then
      tell(vim.log.levels.INFO, session, notice, "info")
    end
  end
end

return M
