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
---@field fetching boolean
---@field stale boolean
local List = {}
List.__index = List

---@param session tyba.Session
---@return tyba.Chunk
local function changes(session)
  local status, parts = session.status or {}, {}
  for _, count in ipairs({ { "changed", "~" }, { "ahead", "↑" }, { "behind", "↓" } }) do
    if (status[count[1]] or 0) > 0 then
      table.insert(parts, count[2] .. status[count[1]])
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
      changes(session),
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

--- Asks for the sessions, with or without the slow count of their changes.
---@async
---@param status boolean
function List:fetch(status)
  local listed = client.call("listSessions", { repo = self.repo, all = self.all, status = status })
  local counted = {}
  for _, session in ipairs(self.sessions) do
    counted[session.id] = session.status
  end
  for _, session in ipairs(listed) do
    session.status = session.status or counted[session.id]
  end
  self:draw(listed)
end

--- One refresh runs at a time; whatever happens meanwhile causes one more.
---@async
function List:refresh()
  self.stale = true
  if self.fetching then
    return
  end
  self.fetching = true
  local ok, problem = pcall(function()
    while self.stale do
      self.stale = false
      self:fetch(false)
      for _, session in ipairs(self.sessions) do
        sessions.follow(session.repo)
      end
      if not self.stale then
        self:fetch(true)
      end
    end
  end)
  self.fetching = false
  if not ok then
    error(problem)
  end
end

---@async
---@param session tyba.Session
function List:changed(session)
  for index, old in ipairs(self.sessions) do
    if old.id == session.id and not session.removed then
      local listed = vim.list_slice(self.sessions)
      listed[index] = vim.tbl_extend("keep", session, { status = old.status })
      self:draw(listed)
      -- An answer that is on its way may be older than this event.
      if not self.fetching and old.agent.state == session.agent.state then
        return
      end
    end
  end
  self:refresh()
end

---@async
---@param repo string
---@param all boolean the sessions of every repository
function M.open(repo, _, all)
  local listed = client.call("listSessions", { repo = repo, all = all })
  local buf = view.open("sessions", { repo = repo }, "botright 10split", { wrap = false, cursorline = true })
  local self = setmetatable({ buf = buf, repo = repo, all = all, sessions = {}, fetching = false, stale = false }, List)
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
  local function refresh()
    task.run(self.refresh, self)
  end
  view.on(buf, "TybaStarted", refresh)
  view.on(buf, "TybaSessionChanged", function(session)
    self:changed(session)
  end)
  vim.api.nvim_create_autocmd({ "BufEnter", "FocusGained" }, { buffer = buf, callback = refresh })
  self:refresh()
end

return M
