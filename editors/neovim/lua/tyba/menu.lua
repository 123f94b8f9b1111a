--- The picker of all that fits a session or a repository.
local actions = require("tyba.actions")
local ask = require("tyba.ask")
local commands = require("tyba.commands")
local describe = require("tyba.describe")
local sessions = require("tyba.sessions")
local task = require("tyba.task")

local M = {}

--- Offers the session's next steps, and then the other commands that fit it.
---@async
---@param session tyba.Session
function M.open(session)
  local options, covered = {}, {}
  for _, offer in ipairs(session.summary.next or {}) do
    table.insert(options, { label = "→ " .. offer.label, run = task.bind(actions.take, session.repo, offer) })
    covered[offer.action] = true
  end
  for _, command in ipairs(commands) do
    if command.session and not command.unlisted and not covered[command.on] and sessions.fits(session, command) then
      table.insert(options, { label = command.label, run = task.bind(command.session, session, nil, false) })
    end
  end
  ask.choose(describe.label(session), options).run()
end

---@async
---@param repo string
function M.open_repo(repo)
  local fitting = vim.tbl_filter(function(command)
    return command.repo and not command.unlisted
  end, commands)
  ask.choose("Tyba", fitting).repo(repo, nil, false)
end

return M
