--- The words and colours for a session's state, the same in every view.
local M = {}

---@type table<string, tyba.Chunk>
local setups = {
  none = { "–", "TybaMuted" },
  ["needs-approval"] = { "needs approval", "TybaWarn" },
  running = { "running", "TybaBusy" },
  succeeded = { "ready", "TybaOk" },
  failed = { "failed", "TybaError" },
  ["timed-out"] = { "timed out", "TybaError" },
  interrupted = { "interrupted", "TybaError" },
}

---@type table<string, tyba.Chunk>
local agents = {
  none = { "–", "TybaMuted" },
  waiting = { "waits for setup", "TybaMuted" },
  running = { "running", "TybaBusy" },
  working = { "working", "TybaBusy" },
  attention = { "needs you", "TybaWarn" },
  interrupted = { "interrupted", "TybaError" },
}

---@param session tyba.Session
---@return tyba.Chunk
function M.setup(session)
  if session.untrusted then
    return { "untrusted", "TybaWarn" }
  end
  return setups[session.setup.state] or { session.setup.state }
end

---@param session tyba.Session
---@return tyba.Chunk
function M.agent(session)
  local agent = session.agent
  local state = agent.activity or agent.state
  local chunk = agents[state] or { state }
  if (agent.exitCode or 0) ~= 0 then
    chunk = { "exited " .. agent.exitCode, "TybaError" }
  end
  return { agent.name and ("%s %s"):format(agent.name, chunk[1]) or chunk[1], chunk[2] }
end

--- One line for a picker.
---@param session tyba.Session
---@return string
function M.label(session)
  local parts = { session.name }
  if session.setup.state ~= "none" and not session.removed then
    table.insert(parts, "setup " .. M.setup(session)[1])
  end
  if session.agent.state ~= "none" and not session.removed then
    table.insert(parts, M.agent(session)[1])
  end
  return table.concat(parts, " · ")
end

--- Seconds since the epoch. strptime() would drop the zone.
---@param time string RFC 3339
---@return integer
local function seconds(time)
  local year, month, day, hour, min, sec = time:match("^(%d+)-(%d+)-(%d+)T(%d+):(%d+):(%d+)")
  local sign, zone_hours, zone_minutes = time:match("([+-])(%d+):(%d+)$")
  local zone = sign and tonumber(sign .. zone_hours * 3600 + zone_minutes * 60) or 0
  local as_local = os.time({ year = year, month = month, day = day, hour = hour, min = min, sec = sec, isdst = false })
  return as_local
    + (
      as_local - os.time(os.date("!*t", as_local) --[[@as osdateparam]])
    )
    - zone
end

--- In the user's zone.
---@param time string RFC 3339
---@return string
function M.time(time)
  return vim.fn.strftime("%Y-%m-%d %H:%M", seconds(time))
end

---@param time string RFC 3339
---@return string
function M.age(time)
  local minutes = math.max(0, os.time() - seconds(time)) / 60
  if minutes < 60 then
    return ("%dm"):format(minutes)
  end
  return minutes < 48 * 60 and ("%dh"):format(minutes / 60) or ("%dd"):format(minutes / (24 * 60))
end

return M
