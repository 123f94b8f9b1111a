--- Reviewing, trusting and revoking.
local ask = require("tyba.ask")
local client = require("tyba.client")
local review = require("tyba.view.review")
local say = require("tyba.say")
local sessions = require("tyba.sessions")
local task = require("tyba.task")

local M = {}

--- Reviews the files that wanted picks, and says whether there were any.
---@async
---@param source tyba.Target
---@param wanted fun(file: tyba.ReviewFile): boolean
---@return boolean
function M.review(source, wanted)
  local files = vim.tbl_filter(wanted, client.call("showScript", source).files)
  if #files > 0 then
    review.open(source, files)
  end
  return #files > 0
end

--- Reviews what is not approved yet.
---@async
---@param source tyba.Target
function M.pending(source)
  M.review(source, function(file)
    return file.state ~= "approved"
  end)
end

--- Reviews every file, approved or not.
---@async
---@param source tyba.Target
function M.everything(source)
  local any = M.review(source, function()
    return true
  end)
  if not any then
    say.info("there is no .tyba/ file to review; :Tyba init proposes some")
  end
end

---@async
---@param repo string
function M.checkout(repo)
  M.everything({ repo = repo })
end

--- Opens the copy of a .tyba/ file that counts at a source.
---@async
---@param source tyba.Target
---@param path string? by default the setup script
function M.edit(source, path)
  path = path or ".tyba/setup.sh"
  local file = vim.iter(client.call("showScript", source).files):find(function(each)
    return each.path == path
  end)
  review.edit(file or task.fail("there is no %s; :Tyba init proposes one", path))
end

---@async
---@param repo string
function M.edit_in_checkout(repo)
  M.edit({ repo = repo })
end

--- Asks whether a pull request is trusted, and if so lets its setup start.
---@async
---@param session tyba.Session
---@return tyba.Session
function M.trust(session)
  local question = ("Trust pull request %d? Setup will run its code, with your ignored files."):format(session.pr)
  if not ask.whether(question, "Trust it", "Not now") then
    return session
  end
  M.pending(sessions.target(session))
  return client.call("trustSession", sessions.target(session))
end

---@async
---@param repo string
function M.revoke(repo)
  local options = {}
  for _, file in ipairs(client.call("showScript", { repo = repo }).files) do
    if file.state == "approved" then
      table.insert(options, { label = file.path, sha256 = file.sha256 })
    end
  end
  table.insert(options, { label = "every approval in this repository" })
  local choice = ask.choose("Revoke", options)
  client.call("revoke", { repo = repo, sha256 = choice.sha256 })
  say.info("revoked %s", choice.label)
end

return M
