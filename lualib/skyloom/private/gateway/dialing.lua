-- One connection of the Lua client's, as messages. Every failure raises.
local codec = require "skyloom.private.websocket.codec"
local driver = require "skynet.socketdriver"
local framing = require "skyloom.private.gateway.framing"
local handshake = require "skyloom.private.websocket.handshake"
local origin = require "skyloom.private.http.origin"
local values = require "skyloom.private.gateway.values"

local AS_WEB <const> = { tcp = "ws", tls = "wss", ws = "ws", wss = "wss" }
local LIMIT <const> = values.MAX_TEXT_BYTES

---@class skyloom.GatewayAddress
---@field server http.Origin
---@field path string? for a WebSocket

---@class skyloom.Line: skyloom.Framing
---@field link http.Link
local Line = {}
Line.__index = Line

---A failure shows in `receive`.
---@param text string
---@return boolean sent
function Line:send(text)
  return not self.link.closed and self.link:send(framing.wrap(self, text, true))
end

---@param ... any what `values.decode` gave
---@return any[]
---@return integer count
local function as_list(...)
  if not ... then error(select(2, ...), 0) end
  return { ... }, select("#", ...)
end

---Blocks.
---@param ticks integer for which the gateway may be silent
---@return any[] message
---@return integer count of its items
function Line:receive(ticks)
  local link, bytes = self.link, nil
  while true do
    if link.closed then error("closed by this side", 0) end
    local payload, opcode, cause = framing.next(self, LIMIT, bytes)
    bytes = nil
    if payload == nil then
      link:allow(ticks)
      bytes = link:read()
    elseif not payload or opcode == framing.CLOSE then
      error(cause or "closed by the gateway", 0)
    elseif opcode == framing.PING then
      link:send(codec.encode(framing.PONG, payload, true))
    elseif opcode ~= framing.PONG then
      return as_list(values.decode(payload))
    end
  end
end

---Blocks.
function Line:close()
  self.link:close()
end
Line.__close = Line.close

local dialing = {}

---@param address any
---@return skyloom.GatewayAddress
function dialing.parse(address)
  local scheme, rest = tostring(address):match "^(%a+)(://.*)$"
  local is_tcp = scheme == "tcp" or scheme == "tls"
  if not AS_WEB[scheme] or is_tcp and not rest:find ":%d+$" then
    error(("an address is tcp://host:port, tls://host:port, ws:// or wss://, not %s"):format(address), 0)
  end
  local server, path = origin.parse(AS_WEB[scheme] .. rest, "ws")
  return { server = server, path = not is_tcp and path:gsub("^/?", "/", 1) or nil }
end

---Blocks.
---@param address skyloom.GatewayAddress
---@param ticks integer
---@return skyloom.Line
function dialing.dial(address, ticks)
  local link, path = origin.dial(address.server, ticks), address.path
  driver.nodelay(link.id)
  if path then
    local ok, problem = pcall(handshake.ask, link, address.server.authority, path)
    if not ok then
      problem = tostring(problem)
      link:close()
      error(problem, 0)
    end
  end
  return setmetatable({ link = link, decoder = path ~= nil and codec.decoder(LIMIT) }, Line)
end

return dialing
