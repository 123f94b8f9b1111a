--- Turns `:Tyba[!] command [session] [text]` into a call from the table of commands.
local ask = require("tyba.ask")
local client = require("tyba.client")
local commands = require("tyba.commands")
local describe = require("tyba.describe")
local sessions = require("tyba.sessions")
local task = require("tyba.task")

local M = {}

local completion_ms = 1000

---@param command tyba.Command
---@param session tyba.Session
---@return boolean
local function applies(command, session)
  return command.on == "any" or sessions.offers(session, command.on)
end

--- The commands that fit a session, or with none the repository.
---@async
---@param subject tyba.Session|string
local function menu(subject)
  local session = type(subject) == "table" and subject or nil
  local fitting = vim.tbl_filter(function(command)
    return session and command.session and applies(command, session) or not session and command.repo
  end, commands)
  local command = ask.choose(session and describe.label(session) or "Tyba", fitting)
  command[session and "session" or "repo"](subject, nil, false)
end

---@type table<string, tyba.Command>
local named = { menu = { name = "menu", label = "Menu", on = "any", session = menu, repo = menu } }
for _, command in ipairs(commands) do
  named[command.name] = command
end

--- The first word of text and the rest, each nil if empty.
---@param text string?
---@return string?, string?
local function shift(text)
  local word, rest = vim.trim(text or ""):match("^(%S+)%s*(.*)$")
  return word, rest ~= "" and rest or nil
end

---@param command tyba.Command
---@param repo string
---@return table
local function listing(command, repo)
  return { repo = repo, removed = command.on == "restore" }
end

---@param command tyba.Command
---@param listed tyba.Session[]
---@return tyba.Session[]
local function candidates(command, listed)
  return vim.tbl_filter(function(session)
    return applies(command, session)
  end, listed)
end

--- The session that was named, else the one at hand, else the user's pick.
---@async
---@param command tyba.Command
---@param here tyba.Target
---@param name string?
---@return tyba.Session
local function find_session(command, here, name)
  local params = listing(command, here.repo)
  if not params.removed and (name or here.session) then
    return client.call("getSession", { repo = here.repo, session = name or here.session })
  end
  local fitting = vim.tbl_filter(function(session)
    return not name or session.name == name
  end, candidates(command, client.call("listSessions", params)))
  if #fitting == 0 then
    task.fail("there is no session%s for :Tyba %s", name and " " .. name or "", command.name)
  end
  return name and fitting[1] or ask.select(command.label, fitting, describe.label)
end

---@param line string
---@param bang boolean
function M.run(line, bang)
  local word, text = shift(line)
  local here = sessions.here()
  ---@async
  task.run(function()
    local command = named[word or "list"] or task.fail("%q is not a command; see :help :Tyba", word)
    sessions.follow(here.repo)
    here = sessions.narrow(here)
    local name, rest = shift(text)
    if command.session and (name or here.session or not command.repo) then
      command.session(find_session(command, here, name), rest, bang)
    else
      command.repo(here.repo, text, bang)
    end
  end)
end

---@param lead string
---@param line string up to the cursor
---@return string[]
function M.complete(lead, line)
  local word, more = shift(line:sub(1, #line - #lead):match("Ty%a*!?(.*)"))
  local command = named[word]
  local words = {}
  if not word then
    words = vim.fn.sort(vim.tbl_keys(named))
  elseif command and command.session and not more then
    local listed = client.block("listSessions", listing(command, sessions.here().repo), completion_ms)
    words = vim.tbl_map(function(session)
      return session.name
    end, candidates(command, listed or {}))
  end
  return vim.tbl_filter(function(candidate)
    return vim.startswith(candidate, lead)
  end, words)
end

return M
