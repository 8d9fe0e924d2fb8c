---@meta skyloom.private.tls.engine
-- TLS as a filter of bytes. Setting up raises on failure.

local tls = {}

---@return userdata context
function tls.context() end

---@param context userdata
---@param chain_file string
---@param key_file string
function tls.set_cert(context, chain_file, key_file) end

---@param context userdata
---@param list string
function tls.set_ciphers(context, list) end

---@param context userdata
---@param host string?
---@param verify boolean
---@param ca_file string? by default the system's authorities are trusted
---@return userdata session
function tls.client(context, host, verify, ca_file) end

---@param context userdata
---@return userdata session
function tls.server(context) end

---@param session userdata
---@return boolean
function tls.handshaking(session) end

---@param session userdata
---@param records string
---@return string|false text
---@return boolean|string outcome whether the peer has ended its stream, or the cause of the failure
function tls.decrypt(session, records) end

---@param session userdata
---@param text string
---@return string? records with any that the protocol owes; nil once the session is closed
function tls.encrypt(session, text) end

---@param session userdata
---@return string alert to send
function tls.close(session) end

return tls
