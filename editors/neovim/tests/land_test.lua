local expect = require("tests.expect")

local T = {}

local function commit(world, dir, file, text)
  world:write(dir .. "/" .. file, text)
  world:sh("git add -A && git commit -qm work", dir)
end

T["a refused merge is cured by its offer"] = function(world)
  world:write(world:session("draft").path .. "/notes.md", "left over\n")
  local editor = world:editor()
  editor:command("Tyba merge draft")
  editor:pick("Merge draft", "Merge")
  editor:hears("notes.md")
  editor:pick("What next?", "Commit and Merge")
  editor:pick("Merged into main", "Keep it")
  expect.same(world:sh("cat notes.md"), "left over")
end

T["an open diff follows, and work that it did not show cannot land"] = function(world)
  local session = world:session("busy")
  commit(world, session.path, "first.txt", "first\n")
  local editor = world:editor()
  editor:command("Tyba diff busy")
  editor:sees("1/1")
  editor:type("m")
  editor:question("as reviewed at " .. world:sh("git rev-parse --short=7 HEAD", session.path))
  commit(world, session.path, "second.txt", "second\n")
  editor:sees("second.txt")
  editor:pick("Merge busy", "Merge")
  editor:question("What next?")
  expect.same(world:sh("git rev-list --count main"), "1")
end

T["a conflict is foreseen, resolved in the editor, and landed"] = function(world)
  local session = world:session("clash")
  commit(world, session.path, "README.md", "theirs\n")
  local editor = world:editor()
  editor:command("Tyba")
  editor:sees("ready to merge")
  commit(world, world.repo, "README.md", "ours\n")
  editor:sees("conflicts with main")
  editor:type(".")
  editor:pick("What next?", "Nothing now")
  editor:command("cfirst")
  editor:sees("<<<<<<<")
  editor:command("%delete | call setline(1, 'both') | write")
  editor:command("Tyba update clash continue")
  editor:hears("up to date with main")
  editor:command("Tyba merge clash")
  editor:pick("Merge clash", "Merge")
  editor:pick("Merged into main", "Keep it")
  expect.same(world:sh("cat README.md"), "both")
end

T["the queue lands what passes, and explains the rest"] = function(world)
  for _, name in ipairs({ "one", "two", "three" }) do
    commit(world, world:session(name).path, name, name)
  end
  local editor = world:editor()
  editor:command("Tyba")
  editor:sees("ready to merge")
  editor:type("M")
  editor:sees("one\nthree\ntwo")
  editor:set("gc", "check", "echo checked; ! ls one three")
  editor:type("<CR>")
  local screen = editor:sees("Merge queue")
  assert(screen:find("one +✓") and screen:find("two +✓") and screen:find("three [^\n]*✗"), screen)
  expect.same(world:sh("ls"), "README.md\none\ntwo")
  editor:type("j<CR>")
  editor:pick("What next?", "Show Check Log")
  editor:sees("checked")
end

T["leftovers are committed with a message, and pushed"] = function(world)
  world:sh("git clone -q --bare . ../remote && git remote add origin ../remote")
  world:write(world:session("out").path .. "/notes.md", "")
  local editor = world:editor()
  editor:command("Tyba commit out")
  editor:submit("Commit in out", "Add notes\n\nThey were missing.")
  editor:hears("committed 1 file in out")
  editor:command("Tyba push out")
  editor:hears("pushed tyba/out to origin")
  expect.same(world:sh("git -C ../remote log -1 --format=%B tyba/out"), "Add notes\n\nThey were missing.")
end

T["a bare repository gets its files proposed, saved and reviewed"] = function(world)
  world:write("go.mod", "module example.invalid/app\n")
  world:write("go.sum", "")
  world:sh("git add . && git commit -qm module")
  local editor = world:editor()
  editor:command("Tyba")
  editor:sees("press I")
  editor:type("I")
  editor:sees("go mod download")
  expect.same(vim.uv.fs_stat(world.repo .. "/.tyba"), nil)
  editor:type("w")
  editor:sees("setup.sh  not approved")
  editor:type("a")
  expect.eventually("the approval", function()
    return world:state_of(".tyba/setup.sh") == "approved"
  end)
end

return T
