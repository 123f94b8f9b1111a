--- Conflicts: those that are foreseen, as a table, and those in progress, in the quickfix list.
local bar = require("tyba.view.bar")
local client = require("tyba.client")
local grid = require("tyba.view.grid")

local M = {}

--- Puts the first marker of each file in the quickfix list. It opens none of them.
---@param session tyba.Session
---@param files string[]
function M.list_markers(session, files)
  local items = vim.tbl_map(function(file)
    return { filename = vim.fs.joinpath(session.path, file), module = file, pattern = "^<<<<<<<", text = "conflict" }
  end, files)
  local title = ("Resolve and save these, then :Tyba update %s continue"):format(session.name)
  vim.fn.setqflist({}, " ", { title = title, items = items })
  vim.cmd("botright copen " .. math.min(#items + 1, 10))
end

---@async
---@param repo string
function M.of_repo(repo)
  local rows = vim.tbl_map(function(conflict)
    return { { table.concat(conflict.between, " and ") }, { table.concat(conflict.files, ", "), "TybaWarn" } }
  end, client.call("conflicts", { repo = repo }))
  local buf = grid.open("conflicts", { repo = repo })
  bar.title(buf, { { "Would conflict", "TybaTitle" } }, { bar.quit })
  grid.write(buf, { "BETWEEN", "FILES" }, rows, "No session would conflict with another, or with its target.")
end

---@async
---@param session tyba.Session
function M.of_session(session)
  local unresolved = session.status and session.status.unresolved
  if unresolved then
    return M.list_markers(session, unresolved)
  end
  M.of_repo(session.repo)
end

return M
