-- One connection of a service's to a room, as a stream of bytes over any transport.
local skynet = require "skynet"
local codec = require "skyloom.private.websocket.codec"
local dial = require "skyloom.private.ports.dial"
local socket = require "skynet.socket"
local udp = require "skyloom.private.udp"

local DIAL_TICKS <const> = 500
local BINARY <const>, CLOSE <const>, PING <const>, PONG <const> = 2, 8, 9, 10
---A room may put the start data, a keyframe and frames in one WebSocket message.
local MAX_INCOMING_BYTES <const> = 4 << 20
local MAX_OUTGOING_BYTES <const> = 4 << 10

---Neither function blocks. A failure shows in the `lose` that it was opened with.
---@class skyloom.RoomLine
---@field send fun(bytes: string)
---@field close fun()

---@alias skyloom.Tell fun(text: string)
---@alias skyloom.OpenLine fun(address: skyloom.PortAddress, hear: skyloom.Tell, lose: skyloom.Tell): skyloom.RoomLine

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
  local link, is_websocket = dial.open(address, DIAL_TICKS), address.path ~= nil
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

---Blocks, and raises if it cannot connect. Neither callback is run before it has returned.
---@type skyloom.OpenLine
return function(address, hear, lose)
  return (address.is_udp and open_udp or open_stream)(address, hear, lose)
end
