-- Read and write functions over TLS. They raise `sockethelper.socket_error`.
local socket = require "skynet.socket"
local Link = require "skyloom.private.http.link"
local incoming = require "skyloom.private.http.incoming"
local secure = require "skyloom.private.http.secure"
local settings = require "skyloom.private.http.settings"
local tls = require "skyloom.private.tls.engine"

---@class http.TlsContext
---@field engine userdata
local Context = {}
Context.__index = Context

---Raises if a file cannot be used.
---@param certfile string PEM: the certificate, then its chain
---@param keyfile string PEM
function Context:set_cert(certfile, keyfile)
  tls.set_cert(self.engine, certfile, keyfile)
end

---Narrows the TLS 1.2 suites to those named. Groups such as `HIGH` are ignored.
---@param list string OpenSSL's names, between colons
function Context:set_ciphers(list)
  tls.set_ciphers(self.engine, list)
end

---@class http.TlsSession
---@field package engine userdata
---@field package link http.Link?

---@param id integer
---@param session http.TlsSession
---@return http.Link
local function link_of(id, session)
  session.link = session.link or Link.new(id):encrypt(session.engine)
  return session.link
end

local tlshelper = {}

---@return http.TlsContext
function tlshelper.newctx()
  return setmetatable({ engine = tls.context() }, Context)
end

---A client accepts any certificate, unless the config has `tls_verify = true`.
---@param side "client"|"server"
---@param context http.TlsContext
---@param hostname? string the server's, for a client
---@return http.TlsSession
function tlshelper.newtls(side, context, hostname)
  if side == "client" then return { engine = secure.client(hostname, context.engine) } end
  if side == "server" then return { engine = secure.server(context.engine) } end
  error(('a TLS side is "client" or "server", not %q'):format(side), 2)
end

---@param id integer
---@param session http.TlsSession
---@return fun() handshake blocks
function tlshelper.init_requestfunc(id, session)
  return function() link_of(id, session):shake_hands() end
end
tlshelper.init_responsefunc = tlshelper.init_requestfunc

---@param id integer
---@param session http.TlsSession
---@return http.Read
function tlshelper.readfunc(id, session)
  return link_of(id, session):reader()
end

---@param id integer
---@param session http.TlsSession
---@return http.Write
function tlshelper.writefunc(id, session)
  return link_of(id, session):writer()
end

---@param id integer
---@param session http.TlsSession
---@return fun(): string readall blocks until the peer closes
function tlshelper.readallfunc(id, session)
  local read = link_of(id, session):reader()
  return function()
    local bytes, _, cause = incoming.body(read, nil, "", {}, settings.max_body)
    return bytes or error(cause, 2)
  end
end

---@param session http.TlsSession
---@return fun() close ends the session, and tells the peer if the socket is still open; it does not close the socket
function tlshelper.closefunc(session)
  return function()
    local alert = tls.close(session.engine)
    if session.link then socket.write(session.link.id, alert) end
  end
end

return tlshelper
