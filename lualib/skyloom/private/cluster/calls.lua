-- The calls that a sender has taken and not yet answered, and their time limits.
local skynet = require "skynet"
local agenda = require "skyloom.private.time.agenda"
local core = require "skynet.core"

local send, RESPONSE, ERROR = core.send, skynet.PTYPE_RESPONSE, skynet.PTYPE_ERROR
local MAX_REASON_BYTES <const> = 4096

---@class skyloom.Call
---@field source integer
---@field session integer the caller's own
---@field ticks integer? its time limit
---@field due integer|false the tick at which it fails
---@field wire_session integer|false set once it has been written
---@field is_over boolean?

local calls = {}

---Those that have been written, by their session on the wire. They fail if the sender is killed.
---@type table<integer, skyloom.Call>
calls.awaited = setmetatable({}, { __gc = function() calls.fail_awaited "the cluster sender has ended" end })

---@param call skyloom.Call
---@param kind integer
---@param body string
local function finish(call, kind, body)
  call.is_over = true
  if call.wire_session then calls.awaited[call.wire_session] = nil end
  if call.due then agenda.cancel(call.due, call) end
  send(call.source, kind, call.session, body)
end

---@param call skyloom.Call
---@param results string
function calls.answer(call, results)
  finish(call, RESPONSE, results)
end

---@param call skyloom.Call
---@param reason string
function calls.fail(call, reason)
  if call.is_over then return end
  finish(call, ERROR, reason == "" and "the other node gave no reason" or reason:sub(1, MAX_REASON_BYTES))
end

---@param reason string
function calls.fail_awaited(reason)
  for _, call in pairs(calls.awaited) do calls.fail(call, reason) end
end

---@param call skyloom.Call
local function expire(call)
  calls.fail(call, ("timeout: no reply in %d ms"):format(call.ticks * 10))
end

---@param source integer
---@param session integer
---@param ticks integer? a time limit
---@return skyloom.Call
function calls.begin(source, session, ticks)
  local due = ticks and skynet.now() + ticks or false
  local call = { source = source, session = session, due = due, wire_session = false, is_over = false, ticks = ticks }
  if due then agenda.add(due, call, expire) end
  return call
end

return calls
