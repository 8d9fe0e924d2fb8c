-- One connection of the Lua client's, as messages. Every failure raises.
local codec = require "skyloom.private.websocket.codec"
local dial = require "skyloom.private.ports.dial"
local framing = require "skyloom.private.gateway.framing"
local values = require "skyloom.private.gateway.values"

local LIMIT <const> = values.MAX_TEXT_BYTES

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

---Blocks.
---@param address skyloom.PortAddress
---@param ticks integer
---@return skyloom.Line
function Line.open(address, ticks)
  local link = dial.open(address, ticks)
  return setmetatable({ link = link, decoder = address.path ~= nil and codec.decoder(LIMIT) }, Line)
end

return Line
