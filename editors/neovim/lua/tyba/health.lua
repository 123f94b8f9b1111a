--- :checkhealth tyba, which is the sidecar's doctor.
local client = require("tyba.client")
local say = require("tyba.say")

local M = {}

local patience_ms = 30000

function M.check()
  vim.health.start("tyba-sidecar")
  if vim.fn.has("nvim-0.11") == 0 then
    return vim.health.error("Neovim 0.11 or later is needed")
  end
  ---@type tyba.Check[], tyba.Fault?
  local checks, fault = client.block("doctor", nil, patience_ms)
  if fault then
    local log = "the sidecar's errors are in " .. vim.lsp.log.get_filename()
    return vim.health.error(say.plain(fault.message), client.missing() and fault.hint or log)
  end
  vim.health.ok("binary: " .. vim.fn.exepath(client.binary()))
  for _, check in ipairs(checks) do
    local finding = say.plain(("%s: %s"):format(check.name, check.detail))
    if check.ok then
      vim.health.ok(finding)
    else
      vim.health.error(finding, check.fix)
    end
  end
end

function M.open()
  vim.cmd.checkhealth("tyba")
end

return M
