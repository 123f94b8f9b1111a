-- Prints what the plugin costs: at start-up, on first use, and with 100 sessions.
package.path = "./?.lua;" .. package.path

local world = require("tests.world").new()
local rounds = 11

local function report(what, measure)
  local samples = {}
  for round = 1, rounds do
    samples[round] = measure()
  end
  table.sort(samples)
  io.write(("%-48s median %7.2f ms   best %7.2f ms\n"):format(what, samples[(rounds + 1) / 2], samples[1]))
end

-- From the command to the moment the window holds that many lines.
local function time_list(editor, lines)
  return editor:lua(
    [[
    local lines, began = ..., vim.uv.hrtime()
    vim.cmd.Tyba("list")
    assert(vim.wait(60000, function()
      return vim.b.tyba_kind == "sessions" and vim.fn.line("$") == lines and vim.fn.getline(1) ~= ""
    end, 1))
    return (vim.uv.hrtime() - began) / 1e6
  ]],
    lines
  )
end

local function first_use(lines)
  return function()
    local editor = world:editor()
    local elapsed = time_list(editor, lines)
    editor:quit()
    return elapsed
  end
end

report("start-up: sourcing plugin/tyba.lua", function()
  local log = vim.fn.tempname()
  local rtp = "set runtimepath+=" .. vim.fn.fnameescape(vim.fn.getcwd())
  world:run({ vim.v.progpath, "--clean", "--headless", "--cmd", rtp, "--startuptime", log, "+quit" })
  return tonumber(table.concat(vim.fn.readfile(log), "\n"):match("([%d.]+) +[%d.]+: sourcing [^\n]*/tyba%.lua"))
end)
report("activation: first :Tyba list, no sessions", first_use(2))

for number = 1, 100 do
  world:cli("new", "task-" .. number, "--no-agent")
end
report("activation: first :Tyba list, 100 sessions", first_use(101))
report(":Tyba list, 100 sessions, sidecar running", function()
  local editor = world:editor()
  editor:lua("require('tyba.client').block('listSessions', { repo = ... }, 60000)", world.repo)
  local elapsed = time_list(editor, 101)
  editor:quit()
  return elapsed
end)
world:destroy()
