-- Assertions. Those that wait allow for a machine under load, and never judge how long they took.
local M = {}

local patience_ms = tonumber(vim.env.PATIENCE_MS) or 60000

function M.same(got, want)
  if not vim.deep_equal(got, want) then
    error(("got %s, want %s"):format(vim.inspect(got), vim.inspect(want)), 2)
  end
end

local function contains(text, part)
  return text:find(part, 1, true) ~= nil
end

function M.has(text, part)
  if not contains(text, part) then
    error(("%q is not in:\n%s"):format(part, text), 2)
  end
end

function M.lacks(text, part)
  if contains(text, part) then
    error(("%q is in:\n%s"):format(part, text), 2)
  end
end

function M.eventually(what, probe)
  local deadline = vim.uv.now() + patience_ms
  repeat
    local value = probe()
    if value then
      return value
    end
    vim.wait(20)
  until vim.uv.now() > deadline
  error("gave up waiting for " .. what, 2)
end

return M
