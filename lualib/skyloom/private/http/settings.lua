-- The config keys of HTTP, WebSocket and TLS.
local getenv = require "skynet".getenv

---@param key string
---@param default integer
---@return integer
local function bytes(key, default)
  local text = getenv(key)
  local size = math.tointeger(tonumber(text or default))
  if not size or size < 0 then error(("config key %s must be a number of bytes, not %q"):format(key, text), 0) end
  return size
end

local verify, ca_file = getenv "tls_verify", getenv "tls_ca_file"
if verify and verify ~= "true" and verify ~= "false" then
  error(("config key tls_verify must be true or false, not %q"):format(verify), 0)
end
if ca_file and not verify then error("config key tls_ca_file has no effect without tls_verify = true", 0) end

return {
  max_body = bytes("http_max_body", 256 << 20),
  max_message = bytes("websocket_max_message", 256 << 10),
  verify = verify == "true",
  ca_file = ca_file,
  cert_file = getenv "certfile" or "./server-cert.pem",
  key_file = getenv "keyfile" or "./server-key.pem",
}
