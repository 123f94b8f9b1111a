--- Runs a dialogue of requests and questions as straight-line code. It never blocks the editor.
local say = require("tyba.say")

local M = {}

local cancelled = {}

--- Runs fn until it first waits. A fault that it raises is shown; a cancellation is not.
---@param fn async fun(...)
function M.run(fn, ...)
  coroutine.wrap(function(...)
    local ok, problem = xpcall(fn, debug.traceback, ...)
    if not ok and problem ~= cancelled then
      say.error("%s", type(problem) == "table" and say.sentence(problem) or problem)
    end
  end)(...)
end

--- Waits until the function given to start is first called, and returns its arguments.
---@async
---@param start fun(done: fun(...))
---@return any ...
function M.await(start)
  local thread = coroutine.running()
  local waiting = true
  start(vim.schedule_wrap(function(...)
    if waiting then
      waiting = false
      assert(coroutine.resume(thread, ...))
    end
  end))
  return coroutine.yield()
end

--- Ends the task quietly.
function M.cancel()
  error(cancelled)
end

--- Ends the task with a message.
---@param format string
function M.fail(format, ...)
  error({ code = "failed", message = format:format(...) })
end

return M
