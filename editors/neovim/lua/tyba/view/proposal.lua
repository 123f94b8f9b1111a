--- Shows the .tyba/ files that suit a repository, saves them, and leads on to their review.
local bar = require("tyba.view.bar")
local client = require("tyba.client")
local consent = require("tyba.flow.consent")
local say = require("tyba.say")
local view = require("tyba.view")

local M = {}

---@param proposal tyba.Proposal
---@return tyba.Row[]
local function rows_of(proposal)
  local rows = {}
  if #proposal.sources > 0 then
    table.insert(rows, { { "Made from " .. say.plain(table.concat(proposal.sources, ", ")), "TybaMuted" } })
  end
  for _, notice in ipairs(proposal.notices) do
    table.insert(rows, { { "! " .. notice, "TybaWarn" } })
  end
  for _, file in ipairs(proposal.files) do
    local kept = file.state == "exists" and "  exists already, and stays as it is" or ""
    vim.list_extend(rows, { {}, { { file.path, "TybaTitle" }, { kept, "TybaWarn" } } })
    for _, line in ipairs(view.lines(file.display)) do
      table.insert(rows, { { "  " .. line, vim.startswith(line, "#") and "TybaMuted" or nil } })
    end
  end
  return rows
end

---@async
---@param repo string
function M.open(repo)
  local proposal = client.call("init", { repo = repo }) ---@type tyba.Proposal
  local buf = view.open("proposal", { repo = repo }, view.tab, { wrap = true })
  ---@async
  local function save()
    client.call("init", { repo = repo, write = true })
    view.close(buf)
    consent.pending({ repo = repo })
    say.info("saved the .tyba/ files; commit them to share them")
  end
  local any_new = vim.iter(proposal.files):any(function(file)
    return file.state == "proposed"
  end)
  local keys = any_new and { { key = "w", label = "save, then review", run = save }, bar.quit } or { bar.quit }
  bar.title(buf, { { "Proposed setup", "TybaTitle" } }, keys)
  view.write(buf, rows_of(proposal))
end

return M
