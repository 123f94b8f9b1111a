--- A view's keys, and the window bar that lists them.
local ask = require("tyba.ask")
local say = require("tyba.say")
local task = require("tyba.task")
local view = require("tyba.view")

local M = {}

---@alias tyba.Key { key: string, label: string, run: (async fun()), modes: string[]?, unlisted: boolean? }

---@param chunk tyba.Chunk
---@return string
local function bar_item(chunk)
  local text = say.plain(chunk[1]):gsub("%%", "%%%%")
  return chunk[2] and ("%%#%s#%s%%*"):format(chunk[2], text) or text
end

--- Maps keys, in place of those mapped before.
---@param buf integer
---@param keys tyba.Key[]
function M.map(buf, keys)
  for _, key in ipairs(vim.b[buf].tyba_keys or {}) do
    vim.keymap.del(key.modes, key.key, { buffer = buf })
  end
  vim.b[buf].tyba_keys = vim.tbl_map(function(key)
    local modes = key.modes or { "n" }
    vim.keymap.set(modes, key.key, function()
      task.run(key.run)
    end, { buffer = buf, nowait = true, desc = key.label })
    return { key = key.key, modes = modes }
  end, keys)
end

--- Adds a key that offers the others, if the bar leaves some out.
---@param keys tyba.Key[]
---@return tyba.Key[]
function M.with_help(keys)
  ---@async
  local function choose()
    local chosen = ask.select("Keys", keys, function(key)
      return ("%-6s %s"):format(key.key, key.label)
    end)
    chosen.run()
  end
  local some_unlisted = vim.iter(keys):any(function(key)
    return key.unlisted
  end)
  return vim.list_extend(
    vim.list_slice(keys),
    { some_unlisted and { key = "g?", label = "more", run = choose } or nil }
  )
end

--- Sets the window bar. Keys are mapped, and listed after the title.
---@param buf integer
---@param title tyba.Row
---@param keys? tyba.Key[]
function M.title(buf, title, keys)
  view.alive(buf)
  if keys then
    keys = M.with_help(keys)
    M.map(buf, keys)
  end
  local listed = vim.tbl_filter(function(key)
    return not key.unlisted
  end, keys or {})
  local heading = table.concat(vim.tbl_map(bar_item, title), "  ")
  local hints = vim.tbl_map(function(key)
    return bar_item({ key.key, "TybaKey" }) .. bar_item({ " " .. key.label, "TybaMuted" })
  end, listed)
  vim.b[buf].tyba_title = (" %s  %%=%%<%s "):format(heading, table.concat(hints, "  "))
  vim.cmd.redrawstatus({ bang = true })
end

--- A key that runs a subcommand of :Tyba.
---@param key string
---@param command string
---@param label? string
---@return tyba.Key
function M.command_key(key, command, label)
  return {
    key = key,
    label = label or command,
    run = function()
      vim.cmd.Tyba(command)
    end,
  }
end

--- The same, for one that the bar leaves to g?.
---@param key string
---@param command string
---@param label? string
---@return tyba.Key
function M.unlisted_key(key, command, label)
  return vim.tbl_extend("error", M.command_key(key, command, label), { unlisted = true })
end

---@type tyba.Key
M.quit = {
  key = "q",
  label = "close",
  run = function()
    view.close(vim.api.nvim_get_current_buf())
  end,
}

return M
