--- Shows .tyba/ files whole, one at a time. An approval names the hash of the text on screen.
local ask = require("tyba.ask")
local bar = require("tyba.view.bar")
local client = require("tyba.client")
local task = require("tyba.task")
local view = require("tyba.view")

local M = {}

---@class tyba.ReviewView
---@field buf integer
---@field source tyba.Target
---@field queue tyba.ReviewFile[]
---@field index integer
---@field replaced boolean the file changed while it was on screen
---@field done fun(finished: boolean?)
local Review = {}
Review.__index = Review

---@type table<string, tyba.Chunk>
local states = {
  new = { "not approved", "TybaWarn" },
  changed = { "changed since you approved it", "TybaWarn" },
  approved = { "approved", "TybaOk" },
}
local diff_colours = { ["+"] = "Added", ["-"] = "Removed", ["@"] = "TybaMuted" }

-- Only the file's own lines are numbered, so its text cannot pass for the heading.
local window_options = {
  wrap = true,
  statuscolumn = "%#LineNr#%4{v:virtnum || v:lnum <= get(b:, 'tyba_heading', v:lnum) ? ' ' : v:lnum - b:tyba_heading} ",
}

---@param file tyba.ReviewFile
---@param replaced boolean
---@return tyba.Row[]
local function heading(file, replaced)
  local rows = {
    {
      { file.path, "TybaTitle" },
      { "  " },
      states[file.state],
      { file.fullAccess and " with full access" or "", "TybaWarn" },
      { file.uncommitted and " · uncommitted" or "", "TybaMuted" },
    },
    { { "sha256 " .. file.sha256, "TybaMuted" } },
  }
  if replaced then
    table.insert(rows, { { "! It changed while you were reading. This is the new text.", "TybaError" } })
  end
  if file.problem then
    table.insert(rows, { { "! " .. file.problem, "TybaError" } })
  end
  for _, warning in ipairs(file.warnings) do
    table.insert(rows, { { "! " .. warning, "TybaWarn" } })
  end
  if file.diff ~= "" then
    vim.list_extend(rows, { {}, { { "Since your last approval", "TybaTitle" } } })
    for _, line in ipairs(view.lines(file.diff)) do
      table.insert(rows, { { line, diff_colours[line:sub(1, 1)] } })
    end
    vim.list_extend(rows, { {}, { { "The whole file", "TybaTitle" } } })
  else
    table.insert(rows, {})
  end
  return rows
end

---@param buf integer
---@param file tyba.ReviewFile
---@param first integer the line on which its text starts
local function highlight(buf, file, first)
  vim.api.nvim_buf_call(buf, function()
    vim.b.current_syntax = nil
    vim.cmd.syntax("clear")
    vim.cmd.syntax(("include @tybaFile syntax/%s.vim"):format(file.script and "bash" or "toml"))
    vim.cmd.syntax(([[region tybaFile start=/\%%%dl/ end=/\%%$/ contains=@tybaFile]]):format(first))
    vim.cmd.syntax("sync fromstart")
  end)
end

---@param file tyba.ReviewFile
function M.edit(file)
  vim.cmd("tabedit " .. vim.fn.fnameescape(file.file or task.fail("this %s is only in a commit", file.path)))
end

---@return tyba.Key[]
function Review:keys()
  local file = self.queue[self.index]
  local approved = file.state == "approved"
  local keys = {}
  local function offer(when, key, label, method, argument)
    if when then
      ---@async
      local function run()
        method(self, file, argument)
      end
      table.insert(keys, { key = key, label = label, run = run })
    end
  end
  offer(not file.problem and not approved, "a", "approve", self.approve, false)
  offer(not file.problem and file.script and not file.fullAccess, "F", "full access", self.approve, true)
  offer(approved, "r", "revoke", self.revoke)
  if file.file and not file.problem then
    table.insert(keys, { key = "e", label = "edit", run = task.bind(M.edit, file) })
  end
  offer(true, "s", approved and "next" or "go on without it", self.advance)
  return vim.list_extend(keys, { bar.quit })
end

function Review:draw()
  local file = self.queue[self.index]
  local rows = heading(file, self.replaced)
  view.write(self.buf, rows)
  view.set_lines(self.buf, #rows, view.lines(file.display))
  vim.b[self.buf].tyba_heading = #rows
  highlight(self.buf, file, #rows + 1)
  local title = #self.queue > 1 and ("Review %d/%d"):format(self.index, #self.queue) or "Review"
  bar.title(self.buf, { { title, "TybaTitle" } }, self:keys())
  for _, win in ipairs(vim.fn.win_findbuf(self.buf)) do
    vim.api.nvim_win_set_cursor(win, { 1, 0 })
  end
end

--- Leaves file for the next, unless an earlier key did.
---@async
---@param file tyba.ReviewFile
function Review:advance(file)
  if self.queue[self.index].path ~= file.path then
    return
  elseif self.index == #self.queue then
    self.done(true)
    return view.close(self.buf)
  end
  self.index, self.replaced = self.index + 1, false
  self:draw()
end

---@async
function Review:reload()
  local review = client.call("showScript", self.source) ---@type tyba.Review
  local shown = self.queue[self.index]
  local gone = true
  for _, file in ipairs(review.files) do
    gone = gone and file.path ~= shown.path
    for index, old in ipairs(self.queue) do
      self.queue[index] = old.path == file.path and file or old
    end
  end
  local now = self.queue[self.index]
  if gone then
    self:advance(shown)
  elseif not vim.deep_equal(now, shown) then
    self.replaced = self.replaced or now.sha256 ~= shown.sha256
    self:draw()
  end
end

---@async
---@param file tyba.ReviewFile
---@param full_access boolean
function Review:approve(file, full_access)
  -- The key may have been meant for the text that was there a moment ago.
  if self.replaced then
    ask.confirm(file.path .. " changed while you were reading. Approve the new text?", "Approve")
  end
  if full_access then
    ask.confirm("Run it outside the sandbox, with all your files and keys?", "Approve with full access")
  end
  local approval = { path = file.path, sha256 = file.sha256, fullAccess = full_access }
  local _, fault = client.try("approve", vim.tbl_extend("error", self.source, approval))
  if not fault then
    return self:advance(file)
  end
  self:reload()
  error(fault)
end

---@async
---@param file tyba.ReviewFile
function Review:revoke(file)
  client.call("revoke", { repo = self.source.repo, sha256 = file.sha256 })
  self:reload()
end

--- Returns once each file was approved or passed over. Closing the window ends the task.
---@async
---@param source tyba.Target
---@param files tyba.ReviewFile[]
function M.open(source, files)
  local finished = task.await(function(done)
    local buf = view.open("review", source, view.tab, window_options)
    local self =
      setmetatable({ buf = buf, source = source, queue = files, index = 1, replaced = false, done = done }, Review)
    self:draw()
    view.on(buf, "TybaConsentChanged", function()
      self:reload()
    end)
    vim.api.nvim_create_autocmd("BufWipeout", {
      buffer = buf,
      callback = function()
        done(false)
      end,
    })
  end)
  if not finished then
    task.cancel()
  end
end

return M
