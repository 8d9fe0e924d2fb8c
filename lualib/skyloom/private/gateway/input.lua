-- From a connection's socket events to its messages, at no more than its rate.
local skynet = require "skynet"
local calls = require "skyloom.private.gateway.calls"
local codec = require "skyloom.private.websocket.codec"
local connections = require "skyloom.private.gateway.connections"
local driver = require "skynet.socketdriver"
local framing = require "skyloom.private.gateway.framing"
local heartbeats = require "skyloom.private.gateway.heartbeats"
local logins = require "skyloom.private.gateway.logins"
local settings = require "skyloom.private.gateway.settings"
local streams = require "skyloom.private.ports.streams"
local values = require "skyloom.private.gateway.values"

local decode, dismiss, next_message, now = values.decode, connections.dismiss, framing.next, skynet.now

local CLOSE <const>, PING <const>, PONG <const> = framing.CLOSE, framing.PING, framing.PONG
local MAX_UNSENT_KIB <const> = 2048
---The most that the socket thread reads from one socket in a visit.
local ONE_VISIT_BYTES <const> = 512 << 10

local HANDLERS <const> = { send = calls.send, call = calls.call, pong = heartbeats.pong }

local input = {}

---@param connection skyloom.GatewayConnection
---@param verb string? nil if the message is malformed
---@param ... any its other items, or what is wrong with it
---@return string? breach of the protocol
local function handle(connection, verb, ...)
  if not verb then return (...) end
  local phase = connection.phase
  if phase == "open" then
    local handler = HANDLERS[verb]
    if not handler then return "a client that has logged in says call, send or pong" end
    return handler(connection, ...)
  elseif phase == "new" then
    if verb ~= "login" then return "the first message must be login" end
    return logins.take(connection, ...)
  elseif phase == "login" then
    return "nothing may follow login until welcome"
  end
end

local pause

---Handles a connection's whole messages, until it has passed its rate.
---@param connection skyloom.GatewayConnection
---@param bytes string?
---@return boolean has_handled_any
local function read(connection, bytes)
  local tick, rate, limit = now(), settings.messages_per_s, settings.max_message_bytes
  local allowance = connection.allowance + (tick - connection.refilled) * rate / 100
  if allowance > rate then allowance = rate end
  local payload, opcode, breach = next_message(connection, limit, bytes)
  local has_any = payload ~= nil
  while payload do
    if opcode < CLOSE then
      breach = handle(connection, decode(payload))
    elseif opcode == PING then
      streams.write(connection, codec.encode(PONG, payload))
    elseif opcode == CLOSE then
      connections.close(connection)
    end
    allowance = allowance - 1 - (#payload >> 10)
    local may_have_more = connection.buffer or connection.decoder
    if not may_have_more or breach or allowance < 0 or connection.phase == "closed" then break end
    payload, opcode, breach = next_message(connection, limit)
  end
  connection.allowance = allowance
  connection.refilled = tick
  if breach then dismiss(connection, "invalid", breach) end
  if allowance < 0 and connection.phase ~= "closed" then pause(connection) end
  return has_any
end

---@param connection skyloom.GatewayConnection
local function resume(connection)
  local deferred = connection.deferred
  if not deferred then return end
  connection.deferred = nil
  local has_handled_any = read(connection, deferred[1] and table.concat(deferred))
  if connection.deferred or connection.phase == "closed" then return end
  if connection.has_left then return connections.close(connection) end
  if has_handled_any or not deferred[1] then connection.backlog = nil end
  driver.start(connection.id)
end

---Leaves the rest of the client's input with TCP, until it has an allowance again.
---@param connection skyloom.GatewayConnection
function pause(connection)
  connection.deferred = {}
  driver.pause(connection.id, true)
  skynet.timeout(math.ceil(-connection.allowance * 100 / settings.messages_per_s), function() resume(connection) end)
end

---@param connection skyloom.GatewayConnection
local function end_input(connection)
  if connection.deferred then connection.has_left = true else connections.close(connection) end
end

---@param connection skyloom.GatewayConnection
---@param bytes string decrypted
function input.take(connection, bytes)
  local deferred = connection.deferred
  if deferred then
    deferred[#deferred + 1] = bytes
  elseif read(connection, bytes) and not connection.deferred then
    if connection.backlog then connection.backlog = nil end
    return
  end
  -- Past this, its answers to pings would be too late anyway. Empty fragments end here too.
  local in_time = settings.messages_per_s * 4 * settings.heartbeat_ms
  connection.backlog = (connection.backlog or 0) + #bytes
  if connection.backlog > in_time + settings.max_message_bytes + ONE_VISIT_BYTES then
    dismiss(connection, "flood", "it sends faster than its limit")
  end
end

function input.intercept()
  streams.intercept(connections.by_socket, {
    take = input.take, end_input = end_input, max_unsent_kib = MAX_UNSENT_KIB, close = connections.close,
  })
end

return input
