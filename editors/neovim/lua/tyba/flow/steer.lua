--- Telling an agent what to do: prompts, comments on lines, and diagnostics.
local client = require("tyba.client")
local comments = require("tyba.comments")
local describe = require("tyba.describe")
local form = require("tyba.view.form")
local grid = require("tyba.view.grid")
local say = require("tyba.say")
local sessions = require("tyba.sessions")
local task = require("tyba.task")

local M = {}

---@async
---@param session tyba.Session
---@param text string?
---@param remarks tyba.Comment[]
---@param now boolean?
---@return tyba.Delivery
local function deliver(session, text, remarks, now)
  return client.call("send", sessions.target(session, { text = text, comments = remarks[1] and remarks, now = now }))
end

--- Sends text, or asks for it, with remarks on lines.
---@async
---@param session tyba.Session
---@param text string?
---@param remarks tyba.Comment[]
---@param now boolean?
local function send(session, text, remarks, now)
  ---@type tyba.Delivery
  local delivery = text and deliver(session, text, remarks, now)
    or form.run({
      title = "To " .. session.name,
      target = sessions.target(session),
      verb = "send",
      placeholder = remarks[1] and "Anything to add?" or "What should the agent do?",
      details = vim.tbl_map(function(remark)
        return ("%s  %s"):format(comments.where(remark), remark.text or "")
      end, remarks),
      ---@async
      submit = function(typed)
        return deliver(session, typed, remarks, now)
      end,
    })
  say.aside(vim.log.levels.INFO, ("%s: %s"):format(session.name, delivery.text), "")
end

--- Sends a prompt, with the selected lines if there are any.
---@async
---@param session tyba.Session
---@param text string?
---@param now boolean? the command's bang
---@param place tyba.Place?
function M.send(session, text, now, place)
  send(session, text, place and place.selected and { place.lines } or {}, now)
end

--- Sends what Neovim's diagnostics say of the lines at hand.
---@async
---@param session tyba.Session
---@param text string?
---@param place tyba.Place?
function M.diagnostic(session, text, _, place)
  local remarks = {}
  for _, found in ipairs(place and vim.diagnostic.get(place.buf) or {}) do
    local lines = place and place.lines or {}
    if found.end_lnum + 1 >= lines.line and found.lnum < (lines.endLine or lines.line) then
      local remark = vim.api.nvim_buf_call(found.bufnr, function()
        return comments.place(found.lnum + 1, found.end_lnum + 1)
      end)
      remark.text = (found.source and found.source .. ": " or "") .. found.message
      table.insert(remarks, remark)
    end
  end
  if #remarks == 0 then
    task.fail("there is no diagnostic on this line")
  end
  send(session, text, remarks)
end

--- Writes, changes or, when it is emptied, deletes the comment on the lines at hand.
---@async
---@param session tyba.Session
---@param text string?
---@param place tyba.Place?
function M.comment(session, text, _, place)
  local lines = place and place.lines or task.fail("put the cursor on a line of a file or a diff first")
  local existing = vim.iter(comments.of(session)):find(function(other)
    local same_side = other.path == lines.path and other.old == lines.old
    return same_side and other.line <= lines.line and lines.line <= (other.endLine or other.line)
  end)
  local comment = vim.deepcopy(existing or lines)
  comment.text = text
    or form.run({
      title = "Comment on " .. comments.where(comment),
      target = sessions.target(session),
      verb = "keep",
      placeholder = existing and "Left empty, the comment is deleted" or "What should change here?",
      text = comment.text,
      submit = function(typed)
        return typed
      end,
    })
  local kept = vim.tbl_filter(function(other)
    return not vim.deep_equal(other, existing)
  end, comments.of(session))
  comments.set(session, vim.list_extend(kept, { comment.text and comment }))
  say.info("%s to send (:Tyba comments)", describe.count(#kept, "comment"))
end

--- Sends all of a session's comments as one prompt.
---@async
---@param session tyba.Session
---@param text string?
function M.send_comments(session, text)
  local sent = comments.of(session)
  if #sent == 0 then
    task.fail("%s has no comments; press c on a line of its diff", session.name)
  end
  send(session, text, sent)
  -- More may have been written while the form was open.
  local rest = vim.tbl_filter(function(comment)
    return not vim.iter(sent):any(function(other)
      return vim.deep_equal(other, comment)
    end)
  end, comments.of(session))
  comments.set(session, rest)
end

--- Takes the queued prompts back, into the unnamed register.
---@async
---@param session tyba.Session
function M.unsend(session)
  local prompts = client.call("unsend", sessions.target(session)).prompts
  if #prompts > 0 then
    vim.fn.setreg('"', table.concat(prompts, "\n\n"))
  end
  say.info("took back %s%s", describe.count(#prompts, "prompt"), prompts[1] and "; p puts the text" or "")
end

--- Shows the agent's screen without joining it, also after it has exited.
---@async
---@param session tyba.Session
function M.peek(session)
  local screen = client.call("peek", sessions.target(session)) ---@type tyba.Screen
  local title = (screen.live and "Screen of " or "Last screen of ") .. session.name
  grid.report_text(sessions.target(session), title, screen.text)
  client.call("seen", sessions.target(session))
end

return M
