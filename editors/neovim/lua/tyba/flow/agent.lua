--- The ways to launch an agent.
local ask = require("tyba.ask")
local client = require("tyba.client")
local log = require("tyba.view.log")
local sessions = require("tyba.sessions")
local terminal = require("tyba.view.terminal")

local M = {}

---@async
---@param repo string
---@return string
function M.choose(repo)
  return ask.select("Agent", client.call("listChoices", { repo = repo }).agents)
end

---@async
---@param session tyba.Session
---@param launch table
function M.launch(session, launch)
  session = client.call("startAgent", sessions.target(session, launch))
  if sessions.offers(session, "attach") then
    terminal.attach(session)
  else
    log.open(session, "agent")
  end
end

---@async
---@param session tyba.Session
---@param prompt string?
function M.start(session, prompt)
  M.launch(session, { agent = M.choose(session.repo), prompt = prompt })
end

---@async
---@param session tyba.Session
function M.resume(session)
  M.launch(session, { resume = true })
end

---@async
---@param session tyba.Session
---@param prompt string?
function M.headless(session, prompt)
  M.launch(session, {
    headless = true,
    prompt = prompt or ask.input("Prompt"),
    check = ask.optional("Then repair until this passes (optional)"),
    agent = M.choose(session.repo),
  })
end

---@async
---@param session tyba.Session
---@param check string?
function M.repair(session, check)
  local params = { check = check or ask.input("Repair until this passes"), agent = M.choose(session.repo) }
  log.open(client.call("repair", sessions.target(session, params)), "agent")
end

return M
