--- Tells the user of changes that need them. It never asks or opens anything: they may be typing.
local say = require("tyba.say")
local sessions = require("tyba.sessions")
local sight = require("tyba.sight")

local M = {}

---@type table<tyba.Level, integer>
local severities = { attention = vim.log.levels.WARN, error = vim.log.levels.ERROR }

--- Gives a session's summary once, unless it is of an agent whose terminal the user is looking at.
---@param session tyba.Session
function M.tell_news(session)
  if vim.startswith(session.summary.alert, "agent") and sight.on_screen(session) then
    return
  end
  local way = sessions.needs_user(session) and "next" or "menu " .. session.name
  local severity = severities[session.summary.level] or vim.log.levels.INFO
  local news = ("%s: %s"):format(session.name, session.summary.text)
  local cause = (session.summary.detail or ""):match("[^\n]+$")
  if cause and session.summary.level == "error" then
    news = news .. ": " .. cause
  end
  say.aside(severity, news, (" (:Tyba %s)"):format(way))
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
      say.aside(vim.log.levels.WARN, ("%s: asks to reach %s"):format(session.name, host), " (:Tyba next)")
    end
  end
  local verdict = vim.tbl_get(session, "pullRequest", "verdict")
  local is_new = before and verdict and verdict ~= vim.tbl_get(before, "pullRequest", "verdict")
  if is_new and verdict ~= session.summary.detail then -- in the summary, it comes as an alert
    say.aside(vim.log.levels.INFO, ("%s: %s"):format(session.name, verdict), (" (:Tyba info %s)"):format(session.name))
  end
  for _, notice in ipairs(session.removed and {} or session.notices) do
    if not vim.list_contains(before and before.notices or {}, notice) then
      say.aside(vim.log.levels.INFO, ("%s: %s"):format(session.name, notice), (" (:Tyba info %s)"):format(session.name))
    end
  end
end

return M
