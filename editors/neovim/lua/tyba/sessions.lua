--- The sessions of the repositories used in this editor, kept current by the sidecar's events.
local alerts = require("tyba.alerts")
local client = require("tyba.client")
local task = require("tyba.task")

local M = {}

--- By id.
---@type table<string, tyba.Session>
M.known = {}

---@type table<string, true>
local followed = {}

--- Follows the repository that holds dir, if there is one. The sidecar watches those it is asked about.
---@async
---@param dir string
function M.follow(dir)
  if followed[dir] then
    return
  end
  local sessions = client.try("listSessions", { repo = dir })
  followed[dir] = sessions and true
  for _, session in ipairs(sessions or {}) do
    M.known[session.id] = M.known[session.id] or session
  end
  vim.cmd.redrawstatus({ bang = true })
end

--- What a command acts on when it names nothing: the subject of a view, else the
--- current file's repository, else the working directory.
---@return tyba.Target
function M.here()
  if vim.b.tyba_target then
    return vim.b.tyba_target()
  end
  return { repo = vim.bo.buftype == "" and vim.fs.root(0, ".git") or vim.fn.getcwd() }
end

--- A folder in a followed session's worktree stands for that session.
---@param target tyba.Target
---@return tyba.Target
function M.narrow(target)
  local within = not target.session
    and vim.iter(vim.tbl_values(M.known)):find(function(session)
      return vim.startswith(target.repo .. "/", session.path .. "/")
    end)
  return within and M.target(within) or target
end

--- The params that name a session, with any more.
---@param session tyba.Session
---@param more? table
---@return tyba.Target
function M.target(session, more)
  return vim.tbl_extend("error", { repo = session.repo, session = session.name }, more or {})
end

---@param session tyba.Session
---@param action string
---@return boolean
function M.offers(session, action)
  return vim.list_contains(session.actions, action)
end

local group = vim.api.nvim_create_augroup("tyba.sessions", {})

vim.api.nvim_create_autocmd("User", {
  group = group,
  pattern = "TybaSessionChanged",
  callback = function(event)
    local session = event.data ---@type tyba.Session
    local before = M.known[session.id]
    M.known[session.id] = not session.removed and session or nil
    alerts.changed(before, session)
    vim.cmd.redrawstatus({ bang = true })
  end,
})

-- A sidecar that replaces a crashed one watches nothing yet.
vim.api.nvim_create_autocmd("User", {
  group = group,
  pattern = "TybaStarted",
  callback = function()
    local dirs = followed
    M.known, followed = {}, {}
    for dir in pairs(dirs) do
      task.run(M.follow, dir)
    end
  end,
})

return M
