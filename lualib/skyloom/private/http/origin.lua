-- The server that a URL names, and connecting to it.
local Link = require "skyloom.private.http.link"
local secure = require "skyloom.private.http.secure"

---@class http.Origin
---@field authority string the host and the port, as they were written
---@field host string
---@field port integer
---@field encrypted boolean

local origin = {}

---Raises if the URL is malformed.
---@param url string `[scheme://]host[:port][path]`
---@param plain "http"|"ws" the scheme that is not encrypted, and the default
---@return http.Origin
---@return string path
function origin.parse(url, plain)
  local scheme, rest = url:match "^(%a+)://(.*)$"
  scheme = scheme and scheme:lower() or plain
  if scheme ~= plain and scheme ~= plain .. "s" then
    error(("the scheme of %q is neither %s nor %ss"):format(url, plain, plain), 0)
  end
  local authority, path = (rest or url):match "^([^/?]*)(.*)$"
  local host, digits = authority:match "^%[([^%]]+)%]:?(%d*)$"
  if not host then host, digits = authority:match "^([^:%s%c]+):?(%d*)$" end
  local encrypted = scheme ~= plain
  local port = host and (tonumber(digits) or encrypted and 443 or 80)
  if not port or port < 1 or port > 65535 then error(("%q has no valid host and port"):format(url), 0) end
  return { authority = authority, host = host, port = port, encrypted = encrypted }, path
end

---Connects and shakes hands. Blocks.
---@param server http.Origin
---@param ticks? integer allowed for connecting, and again for the handshake and the reads that follow it
---@param address? string the host's, if it is known
---@return http.Link
function origin.dial(server, ticks, address)
  local session = server.encrypted and secure.client(server.host)
  local link = Link.connect(address or server.host, server.port, ticks)
  link:allow(ticks)
  if session then
    local guard <close> = link:guard()
    link:encrypt(session):shake_hands()
    guard.link = nil
  end
  return link
end

return origin
