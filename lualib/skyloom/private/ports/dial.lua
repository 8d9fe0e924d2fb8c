-- Connecting to the port of a gateway or of rooms, for the Lua clients of both.
local driver = require "skynet.socketdriver"
local handshake = require "skyloom.private.websocket.handshake"
local origin = require "skyloom.private.http.origin"

local AS_WEB <const> = { tcp = "ws", tls = "wss", udp = "ws", ws = "ws", wss = "wss" }

---@class skyloom.PortAddress
---@field server http.Origin
---@field path string? for a WebSocket
---@field is_udp boolean

local dial = {}

---Raises if it is malformed.
---@param address any
---@param has_udp? boolean
---@return skyloom.PortAddress
function dial.parse(address, has_udp)
  local scheme, rest = tostring(address):match "^(%a+)(://.*)$"
  local is_websocket, is_udp = scheme == "ws" or scheme == "wss", scheme == "udp"
  if not AS_WEB[scheme] or is_udp and not has_udp or not is_websocket and not rest:find ":%d+$" then
    local schemes = has_udp and "tcp://, tls:// or udp://" or "tcp:// or tls://"
    error(("an address is %shost:port, ws:// or wss://, not %s"):format(schemes, address), 0)
  end
  local server, path = origin.parse(AS_WEB[scheme] .. rest, "ws")
  return { server = server, path = is_websocket and path:gsub("^/?", "/", 1) or nil, is_udp = is_udp }
end

---Blocks until the handshakes are done, and raises if one fails.
---@param address skyloom.PortAddress not over UDP
---@param ticks integer
---@return http.Link
function dial.open(address, ticks)
  local link = origin.dial(address.server, ticks)
  driver.nodelay(link.id)
  if not address.path then return link end
  local ok, problem = pcall(handshake.ask, link, address.server.authority, address.path)
  if ok then return link end
  problem = tostring(problem)
  link:close()
  error(problem, 0)
end

return dial
