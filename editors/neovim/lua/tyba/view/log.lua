--- The live log of a session's setup, or of its last headless run.
local client = require("tyba.client")
local describe = require("tyba.describe")
local sessions = require("tyba.sessions")
local view = require("tyba.view")

local M = {}

---@class tyba.LogKind
---@field title string
---@field keys table<string, tyba.Key> by the action that must be on offer

---@type table<string, tyba.LogKind>
local kinds = {
  setup = {
    title = "Setup",
    keys = { runSetup = view.command_key("r", "setup", "run again"), cancelSetup = view.command_key("c", "cancel") },
  },
  agent = {
    title = "Output",
    keys = { diff = view.command_key("d", "diff"), stop = view.command_key("c", "stop") },
  },
}

--- Replaces the lines from first on. A window whose cursor was on the last line follows.
---@param buf integer
---@param first integer
---@param text string
local function put(buf, first, text)
  view.alive(buf)
  local following = vim.tbl_filter(function(win)
    return vim.api.nvim_win_get_cursor(win)[1] == vim.api.nvim_buf_line_count(buf)
  end, vim.fn.win_findbuf(buf))
  view.set_lines(buf, first, vim.split(text, "\n", { plain = true }))
  for _, win in ipairs(following) do
    vim.api.nvim_win_set_cursor(win, { vim.api.nvim_buf_line_count(buf), 0 })
  end
end

---@async
---@param session tyba.Session
---@param which "setup"|"agent"
function M.open(session, which)
  local kind, agent = kinds[which], which == "agent"
  local target = sessions.target(session)
  local buf = view.open("log", target, "botright 12split", { wrap = true })

  local function retitle()
    local keys = vim.iter(session.actions):map(function(action)
      return kind.keys[action]
    end)
    local title = { { kind.title, "TybaTitle" }, { session.name }, describe[which](session) }
    view.title(buf, title, vim.list_extend(keys:totable(), { view.quit }))
  end

  ---@async
  local function reread()
    put(buf, 0, client.call("readLog", sessions.target(session, { agent = agent })).text)
  end

  ---@async
  ---@param now tyba.Session
  local function changed(now)
    if now.id ~= session.id or now.removed then
      return
    end
    -- A new run starts a new log, and a finished one is masked again.
    local moved = now[which].state ~= session[which].state
    session = now
    retitle()
    if moved then
      reread()
    end
  end

  view.on(buf, "TybaSessionChanged", changed)
  view.on(buf, "TybaOutput", function(output)
    if output.repo == session.repo and output.session == session.name and (output.agent or false) == agent then
      local last = vim.api.nvim_buf_get_lines(buf, -2, -1, true)[1]
      put(buf, vim.api.nvim_buf_line_count(buf) - 1, last .. output.text)
    end
  end)
  retitle()
  reread()
  -- It may have moved on before the view began to listen.
  changed(client.call("getSession", target))
end

return M
