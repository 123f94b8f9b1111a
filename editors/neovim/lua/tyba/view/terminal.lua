--- Terminal buffers on the sidecar's own commands. Deleting one never ends an agent.
local client = require("tyba.client")
local describe = require("tyba.describe")
local sessions = require("tyba.sessions")
local view = require("tyba.view")

local M = {}

--- Agents draw for 80 columns or more.
---@return string
local function place()
  return vim.o.columns > 160 and "botright vsplit" or view.tab
end

---@param session tyba.Session
---@param kind string
---@param arguments string[]
---@return integer buf
local function open(session, kind, arguments)
  local target = sessions.target(session)
  local buf = vim.api.nvim_create_buf(true, false)
  vim.bo[buf].modeline = false
  vim.b[buf].tyba_kind = kind
  vim.b[buf].tyba_target = function()
    return target
  end
  view.show(buf, place())
  vim.fn.jobstart(vim.list_extend({ client.binary(), "-C", session.repo }, arguments), {
    term = true,
    on_exit = function()
      if vim.api.nvim_buf_is_valid(buf) then
        vim.b[buf].tyba_agent = nil
      end
    end,
  })
  vim.cmd.startinsert()
  return buf
end

--- Shows the session's agent, in the buffer that is attached already if there is one.
---@param session tyba.Session
function M.attach(session)
  local attached = vim.iter(vim.api.nvim_list_bufs()):find(function(buf)
    return vim.b[buf].tyba_agent == session.id
  end)
  if attached then
    if vim.fn.win_gotoid(vim.fn.win_findbuf(attached)[1] or -1) == 0 then
      view.show(attached, place())
    end
    return vim.cmd.startinsert()
  end
  local buf = open(session, "agent", { "attach", "--", session.name })
  vim.b[buf].tyba_agent = session.id
  view.name(buf, sessions.target(session))
  ---@param now tyba.Session
  local function retitle(now)
    if now.id == session.id then
      view.title(buf, { { now.name, "TybaTitle" }, describe.agent(now) })
    end
  end
  view.on(buf, "TybaSessionChanged", retitle)
  retitle(sessions.known[session.id] or session)
end

--- Runs a command line, or else a shell, with the agent's environment and sandbox.
---@param session tyba.Session
---@param line string?
function M.exec(session, line)
  local buf = open(session, "exec", { "exec", session.name, "--", "sh", "-c", line or 'exec "$SHELL"' })
  view.title(buf, { { session.name, "TybaTitle" }, { line or "shell" } })
end

return M
