--- Looking into a session.
local client = require("tyba.client")
local describe = require("tyba.describe")
local sessions = require("tyba.sessions")
local view = require("tyba.view")

local M = {}

---@param rows tyba.Row[]
---@param notices string[]
---@return tyba.Row[]
local function with_notices(rows, notices)
  local first = vim.tbl_map(function(notice)
    return { { " ! " .. notice, "TybaWarn" } }
  end, notices)
  return vim.list_extend(first, rows)
end

---@param session tyba.Session
function M.info(session)
  local rows = {}
  for index, fact in ipairs({
    { "Setup", describe.setup(session) },
    { "Agent", describe.agent(session) },
    { "Branch", { session.branch } },
    { "Worktree", { session.path } },
    { "Port", { tostring(session.port) } },
    { "Id", { session.id } },
  }) do
    rows[index] = { { (" %-10s"):format(fact[1]), "TybaMuted" }, fact[2] }
  end
  view.report(sessions.target(session), session.name, with_notices(rows, session.notices))
end

---@async
---@param session tyba.Session
---@param agent string?
function M.env(session, agent)
  local env = client.call("explainEnv", sessions.target(session, { agent = agent }))
  local rows = vim.tbl_map(function(variable)
    return { { variable.name }, { variable.origin }, variable.withheld and { variable.withheld, "TybaWarn" } }
  end, env.variables)
  rows = with_notices(view.columns({ "VARIABLE", "FROM", "WITHHELD" }, rows), env.notices)
  view.report(sessions.target(session), ("Environment of %s in %s"):format(env.agent, session.name), rows)
end

--- Opens a tab whose working directory is the worktree.
---@param session tyba.Session
function M.open(session)
  local folder = vim.fn.fnameescape(session.path)
  vim.cmd("tabedit " .. folder)
  vim.cmd("tcd " .. folder)
end

return M
