--- A text of any number of lines, with a few fields beneath it that have defaults.
--- It stays open until it is accepted, so a wrong answer loses none of the others.
local ask = require("tyba.ask")
local bar = require("tyba.view.bar")
local say = require("tyba.say")
local task = require("tyba.task")
local view = require("tyba.view")

local M = {}

---@class tyba.Field
---@field key string changes it
---@field name string of its value
---@field label string
---@field empty? string what is shown while it has no value
---@field switch? boolean it is on or off
---@field choices? string[] the only values that it takes
---@field words? string[] to complete from

---@class tyba.Form
---@field title string
---@field target tyba.Target
---@field verb string what accepting it does
---@field placeholder string what is shown while there is no text
---@field text? string
---@field fields? tyba.Field[]
---@field values? table<string, any> the defaults, and later the answers
---@field details? string[] lines to read beneath the text
---@field submit async fun(text: string?, values: table<string, any>): any

local namespace = vim.api.nvim_create_namespace("tyba.form")

---@param buf integer
---@return string?
local function text_of(buf)
  local text = table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, true), "\n"):gsub("%s+$", "")
  return text ~= "" and text or nil
end

---@param buf integer
---@param form tyba.Form
---@param refusal string?
local function draw(buf, form, refusal)
  local rows = { { { "" } } }
  if refusal then
    local width = math.max(20, vim.fn.winwidth(vim.fn.bufwinid(buf)) - 4)
    for _, line in ipairs(vim.fn.split(say.plain(refusal), ([[.\{1,%d}\(\s\|$\)\zs]]):format(width))) do
      table.insert(rows, { { " " .. line, "TybaError" } })
    end
  end
  if #form.fields > 0 then
    table.insert(rows, { { " In Normal mode, these keys change the rest:", "TybaMuted" } })
  end
  for _, field in ipairs(form.fields) do
    local value = form.values[field.name]
    if field.switch then
      value = value and "yes" or "no"
    end
    table.insert(rows, {
      { (" %-4s"):format(field.key), "TybaKey" },
      { ("%-14s"):format(field.label), "TybaMuted" },
      value and { say.plain(value), "Normal" } or { field.empty or "none", "TybaMuted" },
    })
  end
  for _, line in ipairs(form.details or {}) do
    table.insert(rows, { { " " .. say.plain(line), "TybaMuted" } })
  end
  local last = vim.api.nvim_buf_line_count(buf)
  local blank = last == 1 and not text_of(buf)
  vim.api.nvim_buf_set_extmark(buf, namespace, last - 1, 0, {
    id = 1,
    virt_lines = rows,
    virt_text = blank and { { form.placeholder, "TybaMuted" } } or nil,
    virt_text_pos = "overlay",
  })
  vim.fn.win_execute(vim.fn.bufwinid(buf), "resize " .. math.min(math.max(last, 3) + #rows + 1, vim.o.lines - 10))
end

---@param buf integer
---@param form tyba.Form
---@param field tyba.Field
---@return tyba.Key
local function field_key(buf, form, field)
  ---@async
  local function run()
    local value = form.values[field.name]
    if field.switch then
      form.values[field.name] = not value or nil
    elseif field.choices then
      form.values[field.name] = ask.select(field.label, field.choices)
    else
      form.values[field.name] = ask.optional(field.label, value, field.words)
    end
    view.alive(buf)
    draw(buf, form)
  end
  return { key = field.key, label = field.label, run = run, unlisted = true }
end

--- Accepts the form, or shows why not.
---@async
---@param buf integer
---@param form tyba.Form
---@param done fun(accepted: boolean, result: any)
local function submit(buf, form, done)
  vim.cmd.stopinsert()
  if vim.b[buf].tyba_submitting then
    return
  end
  vim.b[buf].tyba_submitting = true
  local ok, result = pcall(form.submit, text_of(buf), form.values)
  if ok then
    done(true, result)
    return view.close(buf)
  elseif vim.api.nvim_buf_is_valid(buf) then
    vim.b[buf].tyba_submitting = false
    if type(result) == "table" and result.message then
      draw(buf, form, say.sentence(result))
      if not result.next then
        return
      end
    end
  end
  error(result, 0)
end

---@async
---@param buf integer
local function cancel(buf)
  if vim.b[buf].changedtick > vim.b[buf].tyba_first_tick and text_of(buf) then
    ask.confirm("Throw away what you typed?", "Throw it away")
  end
  view.close(buf)
end

--- Returns a function that puts this tab's windows back as they are now, and the cursor too.
---@return fun()
local function remember_windows()
  local origin, windows, sizes = vim.api.nvim_get_current_win(), vim.api.nvim_tabpage_list_wins(0), vim.fn.winrestcmd()
  local views = vim.tbl_map(function(win)
    return vim.api.nvim_win_call(win, vim.fn.winsaveview)
  end, windows)
  return function()
    if vim.fn.win_gotoid(origin) == 1 and vim.deep_equal(vim.api.nvim_tabpage_list_wins(0), windows) then
      vim.cmd(sizes)
      for index, win in ipairs(windows) do
        vim.fn.win_execute(win, ("call winrestview({'topline': %d})"):format(views[index].topline))
      end
    end
  end
end

--- Returns what submit returned, once the window has closed. Cancelling ends the task.
---@async
---@param form tyba.Form
---@return any
function M.run(form)
  form.fields, form.values = form.fields or {}, form.values or {}
  local restore_windows = remember_windows()
  local accepted, result = task.await(function(done)
    -- Each form is a kind of its own, so that a second one does not replace what was typed in the first.
    local kind = "form-" .. vim.fn.bufnr("$")
    local buf = view.open(kind, form.target, "botright 6split", { wrap = true, linebreak = true, winfixheight = true })
    vim.bo[buf].modifiable = true
    vim.api.nvim_buf_set_lines(buf, 0, -1, true, view.lines(form.text or ""))
    vim.bo[buf].undolevels = vim.go.undolevels
    vim.b[buf].tyba_first_tick = vim.b[buf].changedtick
    ---@async
    local function accept()
      submit(buf, form, done)
    end
    ---@type tyba.Key[]
    local keys = {
      { key = "<C-s>", label = form.verb, run = accept, modes = { "n", "i" } },
      { key = "<CR>", label = form.verb, run = accept, unlisted = true },
      { key = "q", label = "cancel", run = task.bind(cancel, buf) },
    }
    for _, field in ipairs(form.fields) do
      table.insert(keys, field_key(buf, form, field))
    end
    bar.title(buf, { { form.title, "TybaTitle" } }, keys)
    vim.api.nvim_create_autocmd({ "TextChanged", "TextChangedI" }, {
      buffer = buf,
      callback = function()
        draw(buf, form)
      end,
    })
    vim.api.nvim_create_autocmd("BufWipeout", {
      buffer = buf,
      callback = function()
        done(false)
      end,
    })
    draw(buf, form)
    if not form.text then
      vim.cmd.startinsert()
    end
  end)
  restore_windows()
  if not accepted then
    task.cancel()
  end
  return result
end

return M
