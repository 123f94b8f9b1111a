-- Runs each test of tests/*_test.lua in a world of its own. An argument picks tests by name.
package.path = "./?.lua;" .. package.path

local expect = require("tests.expect")
local World = require("tests.world")

local passed, failed = 0, 0

local function evidence(world)
  local parts = {}
  for _, editor in ipairs(world.editors) do
    pcall(function()
      local question = vim.inspect(editor:get("User.question()"))
      vim.list_extend(parts, { "-- screen", editor:screen(), "-- messages", editor:messages(), question })
      table.insert(parts, editor:get("vim.v.errmsg"))
    end)
  end
  return table.concat(parts, "\n")
end

local function run(name, test)
  local world = World.new()
  local ok, problem = xpcall(function()
    test(world)
    local editor = world.editors[#world.editors]
    expect.lacks(editor:messages() .. editor:get("vim.fn.execute('messages')"), "stack traceback")
  end, debug.traceback)
  if ok then
    passed = passed + 1
    io.write("ok    ", name, "\n")
  else
    failed = failed + 1
    io.write("FAIL  ", name, "\n", problem, "\n", evidence(world), "\n")
  end
  io.flush()
  world:destroy()
end

for _, file in ipairs(vim.fn.glob("tests/*_test.lua", false, true)) do
  for title, test in vim.spairs(dofile(file)) do
    local name = vim.fs.basename(file):gsub("_test.lua$", ": ") .. title
    if name:find(arg[1] or "", 1, true) then
      run(name, test)
    end
  end
end

io.write(("%d passed, %d failed\n"):format(passed, failed))
os.exit((failed == 0 and passed > 0) and 0 or 1)
