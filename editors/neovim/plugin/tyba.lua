-- Nothing under lua/ is loaded until a command runs or one of the sidecar's files is opened.
if vim.g.loaded_tyba then
  return
end
vim.g.loaded_tyba = true

vim.api.nvim_create_user_command("Tyba", function(call)
  require("tyba.dispatch").run(call)
end, {
  bang = true,
  nargs = "*",
  range = true,
  desc = "Agent sessions, each in a worktree of its own",
  complete = function(lead, line, column)
    return require("tyba.dispatch").complete(lead, line:sub(1, column))
  end,
})

vim.keymap.set({ "n", "t" }, "<Plug>(tyba-next)", "<Cmd>Tyba next<CR>")
if vim.fn.maparg("]g", "n") == "" and vim.fn.hasmapto("<Plug>(tyba-next)", "n") == 0 then
  vim.keymap.set("n", "]g", "<Plug>(tyba-next)", { desc = "Go to the next agent that needs you" })
end

vim.api.nvim_create_autocmd({ "BufReadPost", "BufNewFile" }, {
  group = vim.api.nvim_create_augroup("tyba", {}),
  pattern = { "*/.tyba/*", "*/tyba-sidecar/config.toml" },
  callback = function()
    require("tyba.sessions") -- a sidecar that runs must have somebody to tell the user of its questions
    require("tyba.client").start()
  end,
})

vim.api.nvim_create_autocmd("BufReadCmd", {
  group = "tyba",
  pattern = "tyba://*:agent",
  callback = function(event)
    require("tyba.view.terminal").restore(event.buf)
  end,
})
