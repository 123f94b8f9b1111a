--- What a user's configuration may call. See :help tyba.
local sessions = require("tyba.sessions")
local task = require("tyba.task")

local M = {}

---@type table<string, true>
local tried = {}

---@param session tyba.Session
---@return string?
local function standing(session)
  if session.agent.activity == "attention" then
    return "waiting for you"
  elseif session.agent.state == "running" then
    return session.agent.activity or "working"
  elseif session.setup.state == "running" then
    return "in setup"
  elseif session.setup.state == "failed" or session.setup.state == "timed-out" then
    return "failed"
  end
end

--- Counts such as "tyba: 1 waiting for you, 2 working", or "" when there is nothing to tell.
--- It holds no text from a repository, so a statusline may evaluate it.
---@return string
function M.statusline()
  local dir = vim.fn.getcwd()
  if not tried[dir] then
    tried[dir] = true
    vim.schedule(function()
      task.run(sessions.follow, dir)
    end)
  end
  local counts = {}
  for _, session in pairs(sessions.known) do
    local word = standing(session)
    if word then
      counts[word] = (counts[word] or 0) + 1
    end
  end
  local parts = {}
  for _, word in ipairs({ "waiting for you", "failed", "working", "in setup", "idle" }) do
    if counts[word] then
      table.insert(parts, counts[word] .. " " .. word)
    end
  end
  return #parts > 0 and "tyba: " .. table.concat(parts, ", ") or ""
end

return M
