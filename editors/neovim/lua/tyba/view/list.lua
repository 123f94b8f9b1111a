--- The live table of sessions.
local client = require("tyba.client")
local describe = require("tyba.describe")
local sessions = require("tyba.sessions")
local task = require("tyba.task")
local view = require("tyba.view")

local M = {}

---@class tyba.ListView
---@field buf integer
---@field repo string
---@field all boolean
---@field sessions tyba.Session[]
---@field counts table<string, tyba.Status> by session id
local List = {}
List.__index = List

---@param status tyba.Status?
---@return tyba.Chunk
local function changes(status)
  local parts = {}
  for _, count in
    ipairs(status and { { "~", status.changed }, { "↑", status.ahead }, { "↓", status.behind } } or {})
  do
    if count[2] > 0 then
      table.insert(parts, table.concat(count))
    end
  end
  return { table.concat(parts, " ") }
end

--- The session on the cursor's line. The first line holds the headings.
---@return tyba.Session?
function List:selected()
  local win = vim.api.nvim_get_current_buf() == self.buf and 0 or vim.fn.win_findbuf(self.buf)[1]
  return win and self.sessions[vim.api.nvim_win_get_cursor(win)[1] - 1]
end

---@param listed tyba.Session[]
function List:draw(listed)
  view.alive(self.buf)
  local selected = self:selected() or listed[1]
  self.sessions = listed
  if #listed == 0 then
    return view.write(self.buf, { { { " No sessions yet. Press n to start one.", "TybaMuted" } } })
  end
  local rows, line = {}, nil
  for index, session in ipairs(listed) do
    line = session.id == selected.id and index + 1 or line
    rows[index] = {
      { self.all and ("%s/%s"):format(vim.fs.basename(session.repo), session.name) or session.name },
      describe.setup(session),
      describe.agent(session),
      changes(self.counts[session.id]),
      { describe.age(session.createdAt), "TybaMuted" },
      { tostring(session.port), "TybaMuted" },
    }
  end
  view.write(self.buf, view.columns({ "NAME", "SETUP", "AGENT", "CHANGES", "AGE", "PORT" }, rows))
  -- The cursor stays with its session when rows come and go, so that a key hits what was aimed at.
  for _, win in ipairs(line and vim.fn.win_findbuf(self.buf) or {}) do
    vim.api.nvim_win_set_cursor(win, { line, vim.api.nvim_win_get_cursor(win)[2] })
  end
end

--- Keeps the table current. Counting changes runs git in every worktree, so
--- rows never wait for it, and an agent's mere activity does not repeat it.
function List:watch()
  local reload = task.coalesce(function()
    self:draw(client.call("listSessions", { repo = self.repo, all = self.all }))
    for _, session in ipairs(self.sessions) do
      sessions.follow(session.repo)
    end
  end)
  local recount = task.coalesce(function()
    for _, session in ipairs(client.call("listSessions", { repo = self.repo, all = self.all, status = true })) do
      self.counts[session.id] = session.status
    end
    self:draw(self.sessions)
  end)
  local function refresh()
    reload()
    recount()
  end
  view.on(self.buf, "TybaSessionChanged", function(session)
    reload()
    if session.agent.state ~= "running" then
      recount()
    end
  end)
  view.on(self.buf, "TybaStarted", refresh)
  vim.api.nvim_create_autocmd({ "BufEnter", "FocusGained" }, { buffer = self.buf, callback = refresh })
  refresh()
end

---@async
---@param repo string
---@param all boolean the sessions of every repository
function M.open(repo, _, all)
  local listed = client.call("listSessions", { repo = repo, all = all })
  local buf = view.open("sessions", { repo = repo }, "botright 10split", { wrap = false, cursorline = true })
  local self = setmetatable({ buf = buf, repo = repo, all = all, sessions = {}, counts = {} }, List)
  vim.b[buf].tyba_target = function()
    local session = self:selected()
    return session and sessions.target(session) or { repo = repo }
  end
  view.title(buf, { { all and "All sessions" or "Sessions", "TybaTitle" } }, {
    view.command_key("<CR>", "menu", "actions"),
    view.command_key("a", "resume", "agent"),
    view.command_key("d", "diff"),
    view.command_key("n", "new"),
    view.command_key("x", "remove"),
    view.quit,
  })
  self:draw(listed)
  self:watch()
end

return M
