-- TLS sessions as the node's config asks for them.
local settings = require "skyloom.private.http.settings"
local tls = require "skyloom.private.tls.engine"

local secure = {}

---@type userdata?, userdata?
local client_context, server_context

---@param host? string
---@param context? userdata
---@return userdata session
function secure.client(host, context)
  client_context = client_context or tls.context()
  return tls.client(context or client_context, host, settings.verify, settings.ca_file)
end

---@param context? userdata by default, one with the config's certificate
---@return userdata session
function secure.server(context)
  if not (context or server_context) then
    local loading = tls.context()
    tls.set_cert(loading, settings.cert_file, settings.key_file)
    server_context = loading
  end
  return tls.server(context or server_context --[[@as userdata]])
end

return secure
