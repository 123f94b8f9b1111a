--- The ways to launch an agent.
local ask = require("tyba.ask")
local client = require("tyba.client")
local log = require("tyba.view.log")
local sessions = require("tyba.sessions")
local terminal = require("tyba.view.terminal")

local M = {}

---@async
---@return integer?
local function attempts()
  local text = ask.optional("Attempts at most (optional)")
  if text and not text:find("^%d+$") then
    return attempts()
  end
  return text and tonumber(text, 10)
end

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
---@param no_wait boolean? the command's bang
function M.headless(session, prompt, no_wait)
  prompt = prompt or ask.input("Prompt")
  local check = ask.optional("Then repair until this passes (optional)")
  M.launch(session, {
    headless = true,
    noWait = no_wait,
    prompt = prompt,
    check = check,
    attempts = check and attempts(),
    agent = M.choose(session.repo),
  })
end

---@async
---@param session tyba.Session
---@param check string?
function M.repair(session, check)
  check = check or ask.input("Repair until this passes")
  local params = { check = check, attempts = attempts(), agent = M.choose(session.repo) }
  log.open(client.call("repair", sessions.target(session, params)), "agent")
end

return M
