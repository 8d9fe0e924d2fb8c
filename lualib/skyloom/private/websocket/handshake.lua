-- The HTTP exchange that opens a WebSocket.
local codec = require "skyloom.private.websocket.codec"
local exchange = require "skyloom.private.http.exchange"
local fields = require "skyloom.private.http.fields"
local http = require "skyloom.private.http.codec"
local incoming = require "skyloom.private.http.incoming"

local UPGRADE <const> = "Upgrade: websocket\r\nConnection: Upgrade\r\n"

---@class websocket.Request
---@field header http.Header
---@field method string
---@field url string

local handshake = {}

---Raised once a client has been told why it is refused.
handshake.refused = {}

---Answers with the cause, and raises `handshake.refused`.
---@param link http.Link
---@param status integer
---@param cause string
local function refuse(link, status, cause)
  link:send(http.response(status, "Connection: close\r\nSec-WebSocket-Version: 13\r\n", cause))
  error(handshake.refused)
end

---Blocks for a client's request. Raises if it is malformed.
---@param link http.Link
---@return websocket.Request
function handshake.read_request(link)
  local header, status, rest, version, method, url = incoming.head(link:reader(), http.parse_request, "")
  if not header then refuse(link, status or 400, rest) end
  if version == 0 then refuse(link, 505, "WebSocket needs HTTP/1.1") end
  link:unread(rest)
  return { header = header, method = method, url = url }
end

---@param offer string|string[]|nil
---@param protocols string[]
---@return string?
local function choose(offer, protocols)
  for _, protocol in ipairs(protocols) do
    for offered in fields.items(offer) do
      if offered == protocol then return protocol end
    end
  end
end

---Agrees to a request, or refuses it and raises.
---@param link http.Link
---@param request websocket.Request
---@param protocols string[] the subprotocols served, best first
---@return string? protocol
function handshake.answer(link, request, protocols)
  local header = request.header
  local key, offer = codec.accept_key(header["sec-websocket-key"]), header["sec-websocket-protocol"]
  local protocol = choose(offer, protocols)
  if request.method ~= "GET" then refuse(link, 400, "the method is not GET") end
  if not fields.lists(header.upgrade, "websocket") then refuse(link, 426, "Upgrade does not name websocket") end
  if not header.host then refuse(link, 400, "Host is missing") end
  if not fields.lists(header.connection, "upgrade") then refuse(link, 400, "Connection does not name Upgrade") end
  if not key then refuse(link, 400, "Sec-WebSocket-Key is not 16 bytes in base64") end
  if header["sec-websocket-version"] ~= "13" then refuse(link, 400, "Sec-WebSocket-Version is not 13") end
  if offer and not protocol then refuse(link, 400, "none of the subprotocols offered is served") end

  local lines = http.add_field(UPGRADE, "Sec-WebSocket-Accept", key)
  link:write(http.response(101, protocol and http.add_field(lines, "Sec-WebSocket-Protocol", protocol) or lines))
  return protocol
end

---Blocks until the server agrees. Raises if it does not.
---@param link http.Link
---@param host string
---@param path string
---@param extra? http.Header
---@return string? protocol
function handshake.ask(link, host, path, extra)
  local header = { Upgrade = "websocket", Connection = "Upgrade", ["Sec-WebSocket-Version"] = 13 }
  header["Sec-WebSocket-Key"] = codec.new_key()
  for name in pairs(header) do
    if fields.find(extra, name:lower()) then header[name] = nil end
  end
  for name, value in pairs(extra or {}) do header[name] = value end
  link:write(exchange.compose("GET", host, path, header))

  local response = exchange.head(link:reader(), "GET", "")
  local answer, key = response.header, codec.accept_key(fields.find(header, "sec-websocket-key"))
  if response.status ~= 101 then error(("WebSocket handshake refused with %d"):format(response.status), 0) end
  if not (key and answer["sec-websocket-accept"] == key and fields.lists(answer.upgrade, "websocket")) then
    error("WebSocket handshake failed: the response's Upgrade or Sec-WebSocket-Accept is wrong", 0)
  end
  link:unread(response.rest)
  return fields.items(answer["sec-websocket-protocol"])()
end

return handshake
