-- One connection of a service's to a room, as a stream of bytes over any transport.
local skynet = require "skynet"
local codec = require "skyloom.private.websocket.codec"
local driver = require "skynet.socketdriver"
local handshake = require "skyloom.private.websocket.handshake"
local origin = require "skyloom.private.http.origin"
local socket = require "skynet.socket"
local udp = require "skyloom.private.udp"

local AS_WEB <const> = { tcp = "ws", tls = "wss", udp = "ws", ws = "ws", wss = "wss" }
local DIAL_TICKS <const> = 500
local BINARY <const>, CLOSE <const>, PING <const>, PONG <const> = 2, 8, 9, 10
---A room may put the start data, a keyframe and frames in one WebSocket message.
local MAX_INCOMING_BYTES <const> = 4 << 20
local MAX_OUTGOING_BYTES <const> = 4 << 10

---@class skyloom.RoomAddress
---@field scheme string
---@field server http.Origin
---@field path string

---Neither function blocks. A failure shows in the `lose` that it was opened with.
---@class skyloom.RoomLine
---@field send fun(bytes: string)
---@field close fun()

---@alias skyloom.Tell fun(text: string)
---@alias skyloom.OpenLine fun(address: skyloom.RoomAddress, hear: skyloom.Tell, lose: skyloom.Tell): skyloom.RoomLine

---Blocks until it raises.
---@param link http.Link
---@param hear fun(bytes: string)
local function read_plain(link, hear)
  while true do hear(link:read()) end
end

---Blocks until it raises.
---@param link http.Link
---@param hear fun(bytes: string)
local function read_websocket(link, hear)
  local decoder = codec.decoder(MAX_INCOMING_BYTES)
  while true do
    local payload, opcode, cause = codec.decode(decoder, link:read())
    while payload ~= nil do
      if not payload or opcode == CLOSE then error(cause or "closed by the peer", 0) end
      if opcode == PING then link:send(codec.encode(PONG, payload, true)) end
      if opcode == BINARY then hear(payload) end
      payload, opcode, cause = codec.decode(decoder)
    end
  end
end

---@type skyloom.OpenLine
local function open_stream(address, hear, lose)
  local link, is_websocket = origin.dial(address.server, DIAL_TICKS), address.scheme:find "^ws"
  driver.nodelay(link.id)
  if is_websocket then
    local ok, problem = pcall(handshake.ask, link, address.server.authority, address.path)
    if not ok then
      problem = tostring(problem)
      link:close()
      error(problem, 0)
    end
  end
  -- The match watches for silence.
  link:allow(nil)
  skynet.fork(function()
    local _, why = pcall(is_websocket and read_websocket or read_plain, link, hear)
    lose(tostring(why))
  end)
  return {
    send = function(bytes)
      if not is_websocket then return link:send(bytes) end
      for at = 1, #bytes, MAX_OUTGOING_BYTES do
        link:send(codec.encode(BINARY, bytes:sub(at, at + MAX_OUTGOING_BYTES - 1), true))
      end
    end,
    close = function() skynet.fork(link.close, link) end,
  }
end

---@type skyloom.OpenLine
local function open_udp(address, hear, lose)
  local dialer, id, is_timed = udp.dialer(), nil, false
  local function tick()
    if not id then return end
    udp.tick(dialer)
    for datagram in udp.next_datagram, dialer do socket.write(id, datagram) end
    if udp.is_closed(dialer) then
      skynet.fork(socket.close, id)
      id = nil
      lose "closed by the peer"
    elseif not is_timed and not udp.is_drained(dialer) then
      is_timed = true
      skynet.timeout(1, function()
        is_timed = false
        tick()
      end)
    end
  end
  id = socket.udp_dial(address.server.host, address.server.port, function(datagram)
    local bytes = udp.receive(dialer, datagram)
    if bytes ~= "" then hear(bytes) end
    tick()
  end)
  return {
    send = function(bytes)
      udp.send(dialer, bytes)
      tick()
    end,
    close = function()
      udp.close(dialer)
      tick()
    end,
  }
end

local dialing = {}

---@param address any
---@return skyloom.RoomAddress
function dialing.parse(address)
  local scheme, rest = tostring(address):match "^(%a+)(://.*)$"
  if not AS_WEB[scheme] or not scheme:find "^ws" and not rest:find ":%d+$" then
    error(("an address is tcp://, tls:// or udp://host:port, ws:// or wss://, not %s"):format(address), 3)
  end
  local server, path = origin.parse(AS_WEB[scheme] .. rest, "ws")
  return { scheme = scheme, server = server, path = path:gsub("^/?", "/", 1) }
end

---Blocks, and raises if it cannot connect. Neither callback is run before it has returned.
---@type skyloom.OpenLine
function dialing.open(address, hear, lose)
  return (address.scheme == "udp" and open_udp or open_stream)(address, hear, lose)
end

return dialing
