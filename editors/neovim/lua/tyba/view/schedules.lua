--- The table of a repository's schedules.
local ask = require("tyba.ask")
local client = require("tyba.client")
local describe = require("tyba.describe")
local say = require("tyba.say")
local schedule = require("tyba.flow.schedule")
local task = require("tyba.task")
local view = require("tyba.view")

local M = {}

local poll_ms = 1000
local colours = {
  running = "TybaBusy",
  succeeded = "TybaOk",
  failed = "TybaError",
  interrupted = "TybaError",
  skipped = "TybaWarn",
}

---@param entry tyba.Schedule
---@return boolean
local function is_running(entry)
  return entry.last ~= nil and entry.last.result == "running"
end

---@param entry tyba.Schedule
---@return tyba.Row
local function row(entry)
  local last = entry.last
  return {
    { entry.name },
    { entry.cron .. (entry.timeZone and " " .. entry.timeZone or "") },
    { entry.next and describe.time(entry.next) or "–" },
    last and { last.result .. (last.detail and ": " .. last.detail or ""), colours[last.result] }
      or { "–", "TybaMuted" },
    { entry.prompt, "TybaMuted" },
  }
end

---@async
---@param repo string
function M.open(repo)
  local entries = client.call("listSchedules", { repo = repo }) ---@type tyba.Schedule[]
  local buf = view.open("schedules", { repo = repo }, "botright 10split", { wrap = false, cursorline = true })

  local function draw()
    if #entries == 0 then
      return view.write(buf, { { { " No schedules yet. Press n to add one.", "TybaMuted" } } })
    end
    view.write(buf, view.columns({ "NAME", "WHEN", "NEXT", "LAST", "PROMPT" }, vim.tbl_map(row, entries)))
    vim.fn.win_execute(vim.fn.bufwinid(buf), "if line('.') == 1 | 2 | endif")
  end

  local refresh
  refresh = task.coalesce(function()
    entries = client.call("listSchedules", { repo = repo })
    draw()
    -- A result is stored after the last event of the run's session, and has none of its own.
    if vim.iter(entries):any(is_running) then
      task.sleep(poll_ms)
      refresh()
    end
  end)

  ---@return { repo: string, name: string }
  local function selected()
    local entry = entries[vim.fn.line(".") - 1] or task.fail("move the cursor to a schedule first")
    return { repo = repo, name = entry.name }
  end

  ---@async
  local function add()
    schedule.add(repo)
    refresh()
  end

  ---@async
  local function run()
    say.info("started %s", client.call("runSchedule", selected()).name)
    refresh()
  end

  ---@async
  local function remove()
    local params = selected()
    ask.confirm(("Remove the schedule %s?"):format(params.name), "Remove")
    client.call("removeSchedule", params)
    refresh()
  end

  view.title(buf, { { "Schedules", "TybaTitle" } }, {
    { key = "n", label = "new", run = add },
    { key = "r", label = "run now", run = run },
    { key = "x", label = "remove", run = remove },
    view.command_key("t", "timer"),
    view.quit,
  })
  view.on(buf, "TybaSessionChanged", refresh)
  draw()
  refresh()
end

return M
