-- Clients' sockets, with or without TLS, served from their events. An idle one is a table, and no coroutine.
local skynet = require "skynet"
local codec = require "skyloom.private.websocket.codec"
local driver = require "skynet.socketdriver"
local host = require "skyloom.private.host"
local tls = require "skyloom.private.tls.engine"

local prefetch, send = host.prefetch, driver.send

local DATA <const>, CLOSED <const>, FAILED <const>, WARNING <const> = 1, 3, 5, 7
local CLOSE_FRAME <const> = codec.encode(8, string.pack(">I2", 1000))

---@class skyloom.Stream
---@field id integer its socket
---@field phase string nothing is written once it is "closed"
---@field tls userdata?
---@field decoder userdata|false a WebSocket's

---@class skyloom.StreamHandlers
---@field take fun(stream: any, bytes: string) what has come, decrypted
---@field end_input fun(stream: any)
---@field max_unsent_kib integer a power of two, from 1,024
---@field close fun(stream: any) its socket has been cut, since that much waited

local streams = {}

---@return table<integer, any> # for streams by their sockets, which are closed when the service ends
function streams.new_index()
  return setmetatable({}, { __gc = function(held)
    for id in pairs(held) do driver.close(id) end
  end })
end

---@param id integer a socket that is in an index
function streams.start(id)
  driver.nodelay(id)
  driver.start(id)
end

---A failure comes back as the socket's event.
---@param stream skyloom.Stream
---@param bytes string
local function write(stream, bytes)
  if stream.phase == "closed" then return end
  local session = stream.tls
  send(stream.id, session and (tls.encrypt(session, bytes) or "") or bytes)
end
streams.write = write

---Closes the socket, after what has been written.
---@param stream skyloom.Stream
function streams.close(stream)
  if stream.decoder then write(stream, CLOSE_FRAME) end
  if stream.tls then send(stream.id, tls.close(stream.tls)) end
  driver.close(stream.id)
end

---Puts the handlers in front of `skynet.socket`, which goes on getting the events of all other sockets.
---@param by_socket table<integer, skyloom.Stream>
---@param handlers skyloom.StreamHandlers
function streams.intercept(by_socket, handlers)
  require "skynet.socket"
  local take, end_input, copy, drop = handlers.take, handlers.end_input, skynet.tostring, driver.drop
  local pass_on = skynet.dispatch "socket" --[[@as function]]
  skynet.dispatch("socket", function(session, source, kind, id, number, content, from)
    local stream = by_socket[id]
    if not stream then return pass_on(session, source, kind, id, number, content, from) end
    if kind == DATA then
      prefetch(stream)
      local bytes = copy(content, number)
      drop(content, number)
      if not stream.tls then return take(stream, bytes) end
      local text, outcome = tls.decrypt(stream.tls, bytes)
      write(stream, "") -- the handshake's next step, or an alert
      if text and text ~= "" then take(stream, text) end
      if outcome then end_input(stream) end
    elseif kind == CLOSED or kind == FAILED then
      end_input(stream)
    elseif kind == WARNING and number >= handlers.max_unsent_kib then
      driver.shutdown(id)
      handlers.close(stream)
    end
  end)
end

return streams
