--- The user's own commands and grants for a repository, and its upkeep.
local ask = require("tyba.ask")
local client = require("tyba.client")
local say = require("tyba.say")

local M = {}

local settings = {
  { field = "setupScript", name = "Setup command" },
  { field = "teardownScript", name = "Teardown command" },
  { field = "fullAccess", name = "Full access for these two commands" },
  { field = "credentials", name = "Credentials in sessions" },
}

local warnings = {
  fullAccess = "Run your setup and teardown commands outside the sandbox?",
  credentials = "Let this repository's sessions push, sign and use private registries as you?",
}

--- Granting asks first; withdrawing does not.
---@async
---@param repo string
---@param field string
---@param granted boolean
function M.toggle(repo, field, granted)
  if granted then
    ask.confirm(warnings[field], "Grant")
  end
  client.call("updateRepo", { repo = repo, [field] = granted })
end

---@param value string|boolean
---@return string
local function shown(value)
  return ({ [true] = "on", [false] = "off", [""] = "none" })[value] or value --[[@as string]]
end

---@async
---@param repo string
function M.settings(repo)
  local values = client.call("showRepo", { repo = repo })
  local setting = ask.select("Your settings for " .. vim.fs.basename(values.repo), settings, function(item)
    return ("%s: %s"):format(item.name, shown(values[item.field]))
  end)
  local value = values[setting.field]
  if type(value) == "boolean" then
    value = not value
    M.toggle(repo, setting.field, value)
  else
    value = ask.optional(setting.name .. " (empty for none)", value) or ""
    client.call("updateRepo", { repo = repo, [setting.field] = value })
  end
  say.info("%s: %s", setting.name, shown(value))
end

---@async
---@param repo string
function M.warm(repo)
  say.info("preparing a spare worktree…")
  local warm = client.call("warm", { repo = repo })
  say.notices("spare", warm.notices)
  say.info("spare worktrees ready: %d%s", warm.spares, warm.ahead and ", with setup run" or "")
end

---@async
---@param repo string
function M.relink(repo)
  say.info("sessions relinked: %d", #client.call("relink", { repo = repo }))
end

return M
