--- Adding and removing a schedule, and the timer that fires schedules while no editor is open.
local agent = require("tyba.flow.agent")
local ask = require("tyba.ask")
local client = require("tyba.client")
local describe = require("tyba.describe")
local form = require("tyba.view.form")
local say = require("tyba.say")

local M = {}

---@async
---@param repo string
function M.add(repo)
  local choices = client.call("listChoices", { repo = repo }) ---@type tyba.Choices
  ---@type tyba.Schedule
  local added = form.run({
    title = "New schedule",
    target = { repo = repo },
    verb = "add",
    placeholder = "What should the agent do each time?",
    fields = {
      { key = "gn", name = "name", label = "name" },
      { key = "gw", name = "cron", label = "when", words = { "@hourly", "@daily", "@weekly", "@monthly" } },
      { key = "gz", name = "timeZone", label = "time zone", empty = "this machine's" },
      agent.field(choices.agents),
      agent.check_field,
    },
    values = { name = "nightly", cron = "@daily", agent = choices.agents[1] },
    ---@async
    submit = function(prompt, values)
      return client.call("addSchedule", vim.tbl_extend("error", values, { repo = repo, prompt = prompt }))
    end,
  })
  say.info("%s first runs at %s", added.name, describe.time(added.next))
end

---@async
---@param repo string
---@param name string?
function M.remove(repo, name)
  name = name or ask.input("Schedule name")
  ask.confirm(("Remove the schedule %s?"):format(name), "Remove")
  client.call("removeSchedule", { repo = repo, name = name })
end

---@async
function M.timer()
  local choice = ask.choose("Run schedules while no editor is open?", {
    { label = "No: take the line out of my crontab", method = "uninstallTimer" },
    { label = "Yes: add one line to my crontab", method = "installTimer" },
  })
  say.info("the timer is %s", client.call(choice.method).installed and "installed" or "not installed")
end

return M
