--- A session's changes in Neovim's diff mode. Both sides are copies, so nothing that an
--- agent wrote reaches a modeline, a file type plugin or a language server.
local client = require("tyba.client")
local say = require("tyba.say")
local sessions = require("tyba.sessions")
local view = require("tyba.view")

local M = {}

local max_bytes = 4 * 1024 * 1024
local unshown = "(binary, or too large to show)"
local colours = { added = "Added", deleted = "Removed", modified = "Changed", renamed = "Changed" }

---@async
---@param session tyba.Session
---@param file tyba.DiffFile
---@return string
local function before(session, file)
  if file.status == "added" then
    return ""
  end
  local base = client.call("readBase", sessions.target(session, { path = file.oldPath or file.path }))
  return base.binary and unshown or base.content
end

--- A link is shown as git stores it, and never followed.
---@param path string
---@return string
local function after(path)
  local stat = vim.uv.fs_lstat(path)
  if not stat then
    return ""
  elseif stat.type == "link" then
    return vim.uv.fs_readlink(path) or ""
  elseif stat.type ~= "file" then
    return ("(%s)"):format(stat.type)
  elseif stat.size > max_bytes then
    return unshown
  end
  local handle = assert(io.open(path, "rb"))
  local text = handle:read("*a")
  handle:close()
  return text:find("\0", 1, true) and unshown or text
end

---@async
---@param session tyba.Session
function M.open(session)
  local target = sessions.target(session)
  local diff = client.call("diff", target)
  local files = diff.files ---@type tyba.DiffFile[]
  if #files == 0 then
    return say.info("%s has changed nothing yet", session.name)
  end

  local sides = { number = true }
  local old = view.open("base", target, view.tab, sides)
  local new = view.open("worktree", target, "rightbelow vsplit", sides)
  local place = ("botright %dsplit"):format(math.min(#files, 8) + 1)
  local panel = view.open("changes", target, place, { wrap = false, cursorline = true })
  local index = 1
  local keys ---@type tyba.Key[]

  ---@async
  ---@param wanted integer
  local function show(wanted)
    index = math.max(1, math.min(#files, wanted))
    local file = files[index]
    local texts = { [old] = before(session, file), [new] = after(vim.fs.joinpath(diff.path, file.path)) }
    for buf, text in pairs(texts) do
      view.set_lines(buf, 0, view.lines(text))
      vim.bo[buf].syntax = vim.filetype.match({ filename = vim.fs.basename(file.path) }) or ""
      vim.api.nvim_buf_call(buf, function()
        vim.cmd("diffthis | diffupdate | normal! gg")
      end)
    end
    view.title(old, { { diff.base:sub(1, 7), "TybaMuted" }, { file.oldPath or file.path } })
    view.title(new, { { session.name, "TybaMuted" }, { file.path } })
    view.title(panel, { { "Changes", "TybaTitle" }, { ("%d/%d"):format(index, #files) } }, keys)
    vim.fn.win_execute(vim.fn.bufwinid(panel), tostring(index))
  end

  local function close()
    vim.tbl_map(view.close, { panel, new, old })
  end

  keys = {
    {
      key = "<CR>",
      label = "show",
      run = function()
        show(vim.api.nvim_get_current_buf() == panel and vim.fn.line(".") or index)
      end,
    },
    {
      key = "]f",
      label = "next",
      run = function()
        show(index + 1)
      end,
    },
    {
      key = "[f",
      label = "previous",
      run = function()
        show(index - 1)
      end,
    },
    {
      key = "e",
      label = "edit",
      run = function()
        vim.cmd("tabedit " .. vim.fn.fnameescape(vim.fs.joinpath(diff.path, files[index].path)))
      end,
    },
    view.command_key("m", "merge"),
    { key = "q", label = "close", run = close },
  }
  view.write(
    panel,
    vim.tbl_map(function(file)
      local from = file.oldPath and file.oldPath .. " → " or ""
      return { { (" %-9s"):format(file.status), colours[file.status] }, { from, "TybaMuted" }, { file.path } }
    end, files)
  )
  view.map(old, keys)
  view.map(new, keys)
  show(1)
end

return M
