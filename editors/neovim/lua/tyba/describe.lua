--- How sessions and times look, the same in every view. The words for a state are the sidecar's.
local M = {}

---@type table<tyba.Level, { sign: string, colour: string }>
local levels = {
  attention = { sign = "◆", colour = "TybaWarn" },
  error = { sign = "✗", colour = "TybaError" },
  busy = { sign = "●", colour = "TybaBusy" },
  success = { sign = "✓", colour = "TybaOk" },
  quiet = { sign = "○", colour = "TybaMuted" },
}

---@param session tyba.Session
---@return tyba.Chunk
function M.summary(session)
  local level = levels[session.summary.level]
  return { level.sign .. " " .. session.summary.text, level.colour }
end

--- Shortens text to a width in cells.
---@param text string
---@param width integer
---@return string
function M.cut(text, width)
  if vim.api.nvim_strwidth(text) <= width then
    return text
  end
  return vim.fn.printf("%." .. math.max(width - 1, 0) .. "S…", text)
end

--- A session's name, short enough to leave room for what follows it. Its end stays, since similar names differ there.
---@param name string
---@return string
function M.name(name)
  local width, ending = 24, 6
  return #name <= width and name or M.cut(name, width - ending) .. name:sub(-ending)
end

--- One line for a picker.
---@param session tyba.Session
---@return string
function M.label(session)
  if session.removed then -- several may have had one name
    return ("%s · removed %s · %s"):format(
      session.name,
      M.time(session.removedAt or session.createdAt),
      session.task or session.branch
    )
  end
  return ("%s · %s"):format(session.name, session.summary.text)
end

---@param count integer
---@param noun string
---@return string
function M.count(count, noun)
  return ("%d %s%s"):format(count, noun, count == 1 and "" or "s")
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
