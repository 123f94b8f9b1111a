--- Going to what needs the user.
local actions = require("tyba.actions")
local say = require("tyba.say")
local sessions = require("tyba.sessions")

local M = {}

--- Goes to the session that needs the user after the one at hand, in any repository that is followed.
--- It only shows, so that one key never changes anything.
---@async
function M.next()
  local waiting = vim.tbl_filter(sessions.needs_user, sessions.inbox())
  if #waiting == 0 then
    return say.info("no session needs you")
  end
  local at_hand = vim.b.tyba_kind == "agent" and sessions.here().session
  local session = waiting[1]
  for index, other in ipairs(waiting) do
    if other.id == at_hand then
      session = waiting[index % #waiting + 1]
    end
  end
  local offer = (session.summary.next or {})[1]
  if offer and actions.only_shows(offer.action) then
    actions.take(session.repo, offer)
  else
    require("tyba.menu").open(session)
  end
end

--- Takes the step that a session's row names.
---@async
---@param session tyba.Session
function M.step(session)
  local offer = (session.summary.next or {})[1]
  if not offer then
    return say.info("%s: %s", session.name, session.summary.text)
  end
  actions.take(session.repo, offer)
end

return M
