--- Knows which agents' terminals the user can see, and tells the sidecar when one has been seen.
local client = require("tyba.client")
local sessions = require("tyba.sessions")
local task = require("tyba.task")

local M = {}

local focused = true

--- The ids of the sessions whose terminals, or headless output, are in this tab.
---@return string[]
local function visible()
  local ids = {}
  for _, buf in ipairs(focused and vim.fn.tabpagebuflist() or {}) do
    ids[#ids + 1] = vim.b[buf].tyba_shows_agent
  end
  return ids
end

---@param session tyba.Session
---@return boolean
function M.on_screen(session)
  return vim.list_contains(visible(), session.id)
end

local function report_seen()
  for _, id in ipairs(visible()) do
    local session = sessions.known[id]
    if session and session.agent.unseen then
      task.run(client.try, "seen", sessions.target(session))
    end
  end
end

--- Marks the buffer, which is on screen, as one in which the user sees a session's agent.
---@param buf integer
---@param session tyba.Session
function M.mark(buf, session)
  vim.b[buf].tyba_shows_agent = session.id
  report_seen()
end

local group = vim.api.nvim_create_augroup("tyba.sight", {})

vim.api.nvim_create_autocmd({ "FocusGained", "FocusLost" }, {
  group = group,
  callback = function(event)
    focused = event.event == "FocusGained"
    report_seen()
  end,
})
vim.api.nvim_create_autocmd({ "BufWinEnter", "TabEnter" }, { group = group, callback = report_seen })
vim.api.nvim_create_autocmd("User", { group = group, pattern = "TybaSessionChanged", callback = report_seen })

return M
