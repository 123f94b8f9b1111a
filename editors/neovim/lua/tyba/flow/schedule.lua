--- Adding a schedule, and the timer that fires schedules while no editor is open.
local agent = require("tyba.flow.agent")
local ask = require("tyba.ask")
local client = require("tyba.client")
local describe = require("tyba.describe")
local say = require("tyba.say")

local M = {}

---@async
---@param repo string
function M.add(repo)
  ---@type tyba.Schedule
  local added = client.call("addSchedule", {
    repo = repo,
    name = ask.input("Schedule name"),
    cron = ask.input("When (cron)", "@daily", { "@hourly", "@daily", "@weekly", "@monthly" }),
    timeZone = ask.optional("Time zone (optional)"),
    prompt = ask.input("Prompt"),
    check = ask.optional("Then repair until this passes (optional)"),
    agent = agent.choose(repo),
  })
  say.info("%s first runs at %s", added.name, describe.time(added.next))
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
