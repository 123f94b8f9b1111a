--- Running setup again, and answering what stands in its way.
local ask = require("tyba.ask")
local client = require("tyba.client")
local consent = require("tyba.flow.consent")
local log = require("tyba.view.log")
local repo = require("tyba.flow.repo")
local sessions = require("tyba.sessions")

local M = {}

---@async
---@param session tyba.Session
local function offer_to_widen(session)
  ---@async
  local function full_access()
    local any = consent.review(sessions.target(session), function(file)
      return file.script
    end)
    if not any then
      repo.toggle(session.repo, "fullAccess", true)
    end
  end
  ---@async
  local function credentials()
    repo.toggle(session.repo, "credentials", true)
  end
  local choice = ask.choose("The sandbox seems to have stopped this setup", {
    { label = "Run it again as it is" },
    { label = "Give it full access (Docker, a keychain)", widen = full_access },
    { label = "Grant credentials (private remotes and registries)", widen = credentials },
  })
  if choice.widen then
    choice.widen()
  end
end

---@async
---@param session tyba.Session
local function start(session)
  local params = sessions.target(session)
  local started, fault = client.try("runSetup", params)
  if fault and fault.code == "needs-trust" then
    return M.trust(session)
  end
  if fault and fault.code == "needs-approval" then
    consent.pending(params)
    started, fault = client.try("runSetup", params)
  end
  if fault and fault.code == "confirm-full-access" then
    ask.confirm(fault.message, "Run with full access")
    started, fault = client.try("runSetup", sessions.target(session, { confirmFullAccess = true }))
  end
  if fault then
    error(fault)
  end
  log.open(started, "setup")
end

---@async
---@param session tyba.Session
function M.run(session)
  if session.setup.denied then
    offer_to_widen(session)
  end
  start(session)
end

---@async
---@param session tyba.Session
function M.offer(session)
  local question = ("Run setup in %s?"):format(session.name)
  if sessions.offers(session, "runSetup") and ask.whether(question, "Run setup", "Not now") then
    start(session)
  end
end

---@async
---@param session tyba.Session
function M.trust(session)
  session = consent.trust(session)
  if not session.untrusted and sessions.offers(session, "setupLog") then
    log.open(session, "setup")
  end
end

--- Reviews a session's own files, and offers the setup that waited for that.
---@async
---@param session tyba.Session
function M.review(session)
  consent.everything(sessions.target(session))
  if session.setup.state == "needs-approval" then
    M.offer(client.call("getSession", sessions.target(session)))
  end
end

return M
