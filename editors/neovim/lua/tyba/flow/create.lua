--- New sessions: from a base, on an existing branch, or from a pull request.
local agent = require("tyba.flow.agent")
local ask = require("tyba.ask")
local client = require("tyba.client")
local consent = require("tyba.flow.consent")
local log = require("tyba.view.log")
local say = require("tyba.say")
local sessions = require("tyba.sessions")
local task = require("tyba.task")

local M = {}

--- Returns the launch to make, if any.
---@async
---@param agents string[]
---@return table?
local function choose_launch(agents)
  local options = vim.tbl_map(function(name)
    return { label = name, launch = { agent = name } }
  end, agents)
  table.insert(options, { label = "No agent" })
  return ask.choose("Agent", options).launch
end

---@async
---@param session tyba.Session
---@param launch table?
local function begin(session, launch)
  if launch then
    agent.launch(session, launch)
  elseif session.setup.state == "running" then
    log.open(session, "setup")
  else
    say.info("created %s", session.name)
  end
end

---@async
---@param repo string
---@param name string?
function M.new(repo, name)
  local choices = client.call("listChoices", { repo = repo })
  name = name or ask.optional("Session name", choices.name)
  local base = ask.optional("Base", choices.head, choices.branches)
  -- A named base means its committed scripts; the default means the working copy's.
  base = base ~= choices.head and base or nil
  local launch = choose_launch(choices.agents)
  consent.pending({ repo = repo, base = base })
  begin(client.call("createSession", { repo = repo, name = name, base = base }), launch)
end

---@async
---@param repo string
---@param branch string?
function M.branch(repo, branch)
  local choices = client.call("listChoices", { repo = repo })
  branch = branch or ask.input("Branch", nil, choices.branches)
  local launch = choose_launch(choices.agents)
  consent.pending({ repo = repo, base = branch })
  begin(client.call("createSession", { repo = repo, branch = branch }), launch)
end

---@async
---@param repo string
---@param typed string?
function M.pull_request(repo, typed)
  typed = typed or ask.input("Pull request number")
  local number = tonumber(typed:match("^[#!]?([1-9]%d*)$")) or task.fail("%q is not a pull request's number", typed)
  local launch = choose_launch(client.call("listChoices", { repo = repo }).agents)
  say.info("fetching pull request %d…", number)
  local session = client.call("createSession", { repo = repo, pr = number })
  begin(sessions.offers(session, "trust") and consent.trust(session) or session, launch)
end

return M
