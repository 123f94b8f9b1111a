local expect = require("tests.expect")

local T = {}

local setup = ".tyba/setup.sh"

local function new_without_agent(editor, name)
  editor:command("Tyba new " .. name)
  editor:create_without_agent()
end

T["a change on screen withdraws the choice"] = function(world)
  world:write(setup, "echo first\n")
  local editor = world:editor()
  editor:command("Tyba review")
  editor:sees("echo first")
  world:write("../next", "echo second\n")
  world:sh("mv ../next " .. setup)
  expect.lacks(editor:sees("It changed while you were reading"), "echo first")

  editor:type("a")
  expect.same(editor:question("changed while you were reading").labels[1], "Cancel")
  expect.same(world:state_of(setup), "new")
  editor:pick("Approve the new text?", "Approve")
  editor:loses("echo second")
  expect.same(world:state_of(setup), "approved")
end

T["an answer given for the old text approves nothing"] = function(world)
  world:write(setup, "echo first\n")
  local editor = world:editor()
  editor:command("Tyba review")
  editor:sees("echo first")
  editor:type("F")
  editor:question("outside the sandbox")
  world:write(setup, "echo second\n")
  editor:sees("echo second")
  editor:pick("outside the sandbox", "Approve")
  editor:hears("changed")
  expect.same(world:state_of(setup), "new")
end

T["closing the review creates nothing; going on without it skips setup until it is approved"] = function(world)
  world:write(setup, "echo setup ran\n")
  local editor = world:editor()
  new_without_agent(editor, "never")
  editor:sees("not approved")
  editor:type("q")
  editor:loses("not approved")
  editor:sees("New session")
  editor:type("q")
  editor:loses("New session")

  new_without_agent(editor, "later")
  editor:sees("not approved")
  editor:type("s")
  editor:hears("created later")
  expect.same(#world:cli("list"), 1)
  expect.same(world:find("later").setup.state, "needs-approval")

  editor:command("Tyba setup later")
  editor:sees("not approved")
  editor:type("a")
  expect.has(editor:sees("Setup  later  ○"), "later")
  editor:sees("setup ran")
end

T["files come one by one, and an approval can be revoked"] = function(world)
  world:write(setup, "echo up\n")
  world:write(".tyba/teardown.sh", "echo down\n")
  local editor = world:editor()
  editor:command("Tyba review")
  editor:sees("Review 1/2")
  editor:type("a")
  editor:sees("Review 2/2")
  editor:type("a")
  editor:loses("Review")

  editor:command("Tyba review")
  editor:sees("setup.sh  approved")
  editor:type("r")
  editor:sees("a approve")
  expect.same({ world:state_of(setup), world:state_of(".tyba/teardown.sh") }, { "new", "approved" })

  editor:command("Tyba revoke")
  editor:pick("Revoke", "every approval")
  editor:hears("revoked")
  expect.same(world:state_of(".tyba/teardown.sh"), "new")
end

T["a script stays text"] = function(world)
  world:write(setup, "echo '\27[2K' '\226\128\174' %{1+1}\n# vim: set tabstop=13:\n")
  local editor = world:editor()
  editor:lua("vim.o.modeline = true")
  editor:command("Tyba review")
  local screen = editor:sees("tabstop=13")
  expect.lacks(screen, "\27")
  expect.lacks(screen, "\226\128\174")
  expect.has(screen, "\n! ")
  editor:lua("vim.api.nvim_exec_autocmds('BufEnter', { modeline = true })")
  expect.same(editor:get("vim.bo.tabstop"), 8)
end

T["a file that cannot run offers no approval"] = function(world)
  world:sh("mkdir .tyba && ln -s ../README.md " .. setup)
  local editor = world:editor()
  editor:command("Tyba review")
  expect.lacks(editor:sees("\n! "), "a approve")
  expect.same(editor:get("vim.fn.maparg('a', 'n')"), "")
end

T["opening a script shows a diagnostic, which another window's approval clears"] = function(world)
  world:write(setup, "echo hello\n")
  world:write(".env", "PORT=3000 # web\n")
  local editor = world:editor()
  editor:command("edit " .. setup)
  editor:wait("#vim.diagnostic.get(0) > 0")
  world:approved(setup, "echo hello\n")
  editor:wait("#vim.diagnostic.get(0) == 0")
  editor:command("edit .env")
  expect.lacks(editor:wait("vim.diagnostic.get(0)[1]").message, "3000")
end

return T
