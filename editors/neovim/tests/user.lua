-- Loaded by the editor under test. It stands in for a picker and a notifier, as plugins do.
local M = { messages = {}, questions = {}, own_select = vim.ui.select }

vim.notify = function(message)
  table.insert(M.messages, message)
end

vim.ui.select = function(items, options, done)
  local labels = vim.tbl_map(options.format_item or tostring, items)
  table.insert(M.questions, { prompt = options.prompt, labels = labels, items = items, done = done })
end

vim.ui.input = function(options, done)
  table.insert(M.questions, { prompt = options.prompt, default = options.default, done = done })
end

function M.question()
  local open = M.questions[1]
  return open and { prompt = open.prompt, labels = open.labels, default = open.default } or false
end

function M.answer(reply)
  local open = table.remove(M.questions, 1)
  if open.items then
    open.done(open.items[reply], reply)
  else
    open.done(reply)
  end
end

-- The bar, the text and the virtual lines of each window in this tab.
function M.screen()
  local parts = {}
  for _, win in ipairs(vim.api.nvim_tabpage_list_wins(0)) do
    table.insert(parts, vim.api.nvim_eval_statusline(vim.wo[win].winbar, { winid = win, maxwidth = 200 }).str)
    local buf = vim.api.nvim_win_get_buf(win)
    vim.list_extend(parts, vim.api.nvim_buf_get_lines(buf, 0, -1, true))
    for _, mark in ipairs(vim.api.nvim_buf_get_extmarks(buf, -1, 0, -1, { details = true, type = "virt_lines" })) do
      for _, line in ipairs(mark[4].virt_lines) do
        table.insert(
          parts,
          vim
            .iter(line)
            :map(function(chunk)
              return chunk[1]
            end)
            :join("")
        )
      end
    end
  end
  return table.concat(parts, "\n")
end

return M
