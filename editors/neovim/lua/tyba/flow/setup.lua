--- Running setup again, and answering what stands in its way.
local ask = require("tyba.ask")
local client = require("tyba.client")
local consent = require("tyba.flow.consent")
local log = require("tyba.view.log")
local repo = require("tyba.flow.repo")
local sessions = require("tyba.sessions")
local task = require("tyba.task")

local M = {}

--- Reviews the session's scripts for full access or, if it has none, asks for the user's own commands.
---@async
---@param session tyba.Session
local function widen(session)
  local any = consent.review(sessions.target(session), function(file)
    return file.script
  end)
  if not any then
    repo.grant(session.repo, "fullAccess")
  end
end

---@async
---@param session tyba.Session
local function offer_to_widen(session)
  local choice = ask.choose("The sandbox seems to have stopped this setup", {
    { label = "Run it again as it is" },
    { label = "Give it full access (Docker, a keychain)", widen = task.bind(widen, session) },
    {
      label = "Grant credentials (private remotes and registries)",
      widen = task.bind(repo.grant, session.repo, "credentials"),
    },
  })
  if choice.widen then
    choice.widen()
  end
end

--- Calls a method that runs one of the session's scripts, and asks for what that needs on the way.
---@async
---@param session tyba.Session
---@param method tyba.Method
---@return tyba.Session
function M.run_script(session, method)
  local params = sessions.target(session)
  local started, fault = client.try(method, params)
  if fault and fault.code == "needs-approval" then
    consent.pending(params)
    started, fault = client.try(method, params)
  end
  if fault and fault.code == "confirm-full-access" then
    ask.confirm(fault.message, "Run with full access")
    started, fault = client.try(method, sessions.target(session, { confirmFullAccess = true }))
  end
  return started or error(fault)
end

---@async
---@param session tyba.Session
local function start(session)
  if session.untrusted then
    return M.trust(session)
  end
  log.open(M.run_script(session, "runSetup"), "setup")
end

--- Opens the copy of a script that this session uses.
---@async
---@param session tyba.Session
---@param path string?
function M.edit(session, path)
  consent.edit(sessions.target(session), path)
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
function M.full_access(session)
  widen(session)
  M.offer(session)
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
