--- Tells the user of changes that need them. It never asks or opens anything: they may be typing.
local say = require("tyba.say")

local M = {}

local levels = vim.log.levels
local setup_failures = { failed = "failed", ["timed-out"] = "timed out", interrupted = "was interrupted" }
local unattended = { headless = true, scheduled = true, repair = true }

--- Says what happened and the subcommand that follows it up.
---@param level integer
---@param session tyba.Session
---@param what string
---@param command string
local function alert(level, session, what, command)
  say.aside(level, ("%s: %s"):format(session.name, what), (" (:Tyba %s %s)"):format(command, session.name))
end

---@param session tyba.Session
local function setup_changed(session)
  local setup = session.setup
  if setup.denied then
    alert(levels.WARN, session, "the sandbox seems to have stopped setup", "setup")
  elseif setup_failures[setup.state] then
    local last_line = vim.trim(setup.tail or ""):match("[^\n]+$")
    alert(
      levels.WARN,
      session,
      "setup " .. setup_failures[setup.state] .. (last_line and ": " .. last_line or ""),
      "logs"
    )
  end
end

---@param session tyba.Session
local function agent_changed(session)
  local agent = session.agent
  if agent.state == "interrupted" then
    alert(levels.WARN, session, "the agent was interrupted", "resume")
  elseif agent.state == "exited" and unattended[agent.kind] then
    local ok = agent.exitCode == 0
    local what = ("the %s run %s"):format(agent.kind, ok and "finished" or "failed")
    alert(ok and levels.INFO or levels.WARN, session, what, "output")
  end
end

---@param before tyba.Session?
---@param session tyba.Session
function M.changed(before, session)
  if session.removed then
    return
  end
  local was = before or { setup = {}, agent = {}, notices = {} }
  for _, notice in ipairs(session.notices) do
    if not vim.list_contains(was.notices, notice) then
      alert(levels.INFO, session, notice, "info")
    end
  end
  if session.setup.state ~= was.setup.state then
    setup_changed(session)
  end
  if session.agent.state ~= was.agent.state then
    agent_changed(session)
  end
  local watching = vim.b.tyba_agent == session.id
  if session.agent.activity == "attention" and was.agent.activity ~= "attention" and not watching then
    alert(levels.WARN, session, "the agent needs you", "attach")
  end
end

return M
