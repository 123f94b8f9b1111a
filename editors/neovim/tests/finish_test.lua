local expect = require("tests.expect")

local T = {}

local function commit(world, dir, text)
  world:write(dir .. "/README.md", text)
  world:sh("git commit -qam work", dir)
end

T["the diff shows each kind of change, as text"] = function(world)
  local session = world:session("work")
  commit(world, session.path, "one\nthree\n")
  world:write(session.path .. "/a %{1+1}.lua", "-- vim: set tabstop=13:\n")
  world:write("../secret", "not for the diff\n")
  world:sh("ln -s " .. world.root .. "/secret link; printf 'a\\0b' > z.bin", session.path)
  local editor = world:editor()
  editor:lua("vim.o.modeline = true")
  editor:command("Tyba diff work")
  local screen = editor:sees("1/4")
  expect.has(screen, "modified README.md")
  expect.has(screen, "one\ntwo")
  expect.has(screen, "one\nthree")
  expect.same(editor:get("{ vim.wo[vim.fn.win_getid(1)].diff, vim.wo[vim.fn.win_getid(2)].diff }"), { true, true })

  editor:type("]f")
  expect.has(editor:sees("tabstop=13"), "work  a %{1+1}.lua")
  expect.same(editor:get("vim.bo[vim.fn.winbufnr(2)].tabstop"), 8)
  editor:type("]f")
  expect.lacks(editor:sees("/secret"), "not for the diff")
  editor:type("<C-w>jG<CR>")
  editor:sees("(binary")
  editor:type("q")
  editor:wait("vim.fn.tabpagenr('$') == 1")
end

T["a squash is merged, and removal is offered"] = function(world)
  local session = world:session("done")
  commit(world, session.path, "draft\n")
  commit(world, session.path, "final\n")
  local editor = world:editor()
  editor:command("Tyba merge done")
  editor:pick("Merge done", "Squash")
  editor:pick("Merged into main", "Remove")
  editor:hears("removed done")
  expect.same(world:sh("cat README.md; git rev-list --count main"), "final\n2")
end

T["a conflict names its files"] = function(world)
  commit(world, world:session("clash").path, "theirs\n")
  commit(world, world.repo, "ours\n")
  local editor = world:editor()
  editor:command("Tyba merge clash")
  editor:pick("Merge clash", "Merge")
  editor:hears("README.md")
  expect.same(world:sh("cat README.md"), "ours")
end

T["uncommitted work needs force, and restore brings it back"] = function(world)
  world:approved(".tyba/setup.sh", "echo setup ran\n")
  local session = world:session("draft")
  world:write(session.path .. "/notes.md", "keep me\n")
  local editor = world:editor()
  editor:command("Tyba remove draft")
  editor:pick("Remove draft", "Remove")
  editor:pick("notes.md", "Remove it anyway")
  editor:hears("removed draft")

  expect.same(editor:get("vim.fn.getcompletion('Tyba restore ', 'cmdline')"), { "draft" })
  editor:command("Tyba restore")
  editor:pick("Restore", "draft")
  editor:pick("Run setup in draft?", "Run setup")
  editor:sees("setup ran")
  expect.same(world:sh("cat notes.md", session.path), "keep me")

  editor:command("Tyba! remove draft")
  expect.eventually("the forced removal", function()
    return not world:find("draft")
  end)
end

T["teardown is reviewed, and its failure is shown"] = function(world)
  world:approved(".tyba/setup.sh", "true\n")
  world:write(".tyba/teardown.sh", "echo database in $((6 * 7)) uses; exit 1\n")
  world:session("db")
  local editor = world:editor()
  editor:command("Tyba remove db")
  editor:pick("Remove db", "Remove")
  editor:sees("teardown.sh  not approved")
  editor:type("a")
  editor:sees("database in 42 uses")
  editor:pick("teardown", "Cancel")
  expect.same(world:find("db").name, "db")
end

T["prune shows a dry run first"] = function(world)
  commit(world, world:session("merged").path, "merged\n")
  world:run({ world.binary, "merge", "merged" })
  world:session("fresh")
  local editor = world:editor()
  editor:command("Tyba prune")
  local screen = editor:sees("would go")
  assert(screen:find("merged +would go") and screen:find("fresh +stays"), screen)
  expect.same(#world:cli("list"), 2)
  editor:pick("Prune 1", "Prune")
  editor:sees("removed")
  expect.same(world:find("merged"), nil)
end

return T
