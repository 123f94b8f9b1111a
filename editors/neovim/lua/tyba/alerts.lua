--- Tells the user of changes that need them. It never asks or opens anything: they may be typing.
local say = require("tyba.say")

local M = {}

local setup_failures = { failed = "failed", ["timed-out"] = "timed out", interrupted = "was interrupted" }
local unattended = { headless = true, scheduled = true, repair = true }

---@param session tyba.Session
local function setup_changed(session)
  local name, setup = session.name, session.setup
  if setup.denied then
    say.warn("%s: the sandbox seems to have stopped setup (:Tyba setup %s)", name, name)
  elseif setup_failures[setup.state] then
    local last_line = vim.trim(setup.tail or ""):match("[^\n]+$")
    local reason = last_line and ": " .. last_line or ""
    say.warn("%s: setup %s%s (:Tyba logs %s)", name, setup_failures[setup.state], reason, name)
  end
end

---@param session tyba.Session
local function agent_changed(session)
  local name, agent = session.name, session.agent
  if agent.state == "interrupted" then
    say.warn("%s: the agent was interrupted (:Tyba resume %s)", name, name)
  elseif agent.state == "exited" and unattended[agent.kind] then
    local ok = agent.exitCode == 0
    local tell = ok and say.info or say.warn
    tell("%s: the %s run %s (:Tyba output %s)", name, agent.kind, ok and "finished" or "failed", name)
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
      say.info("%s: %s", session.name, notice)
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
    say.warn("%s needs you (:Tyba attach %s)", session.name, session.name)
  end
end

return M
