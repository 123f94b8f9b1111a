--- Messages to the user. No control character leaves here, whoever wrote the text.
local M = {}

--- Puts text on one line and spells out its control characters.
---@param text string
---@return string
function M.plain(text)
  return (text:gsub("[\n\t]+", " "):gsub("%c", function(control)
    return ("\\x%02x"):format(control:byte())
  end))
end

---@param level integer
---@return fun(format: string, ...: any)
local function at(level)
  return function(format, ...)
    vim.notify("tyba: " .. M.plain(format:format(...)), level, { title = "Tyba" })
  end
end

M.info = at(vim.log.levels.INFO)
M.warn = at(vim.log.levels.WARN)
M.error = at(vim.log.levels.ERROR)

--- The cause and the next step.
---@param fault tyba.Fault
---@return string
function M.sentence(fault)
  return fault.hint and ("%s; %s"):format(fault.message, fault.hint) or fault.message
end

return M
