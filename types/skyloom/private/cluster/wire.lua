---@meta skyloom.private.cluster.wire
-- The bytes of the cluster protocol. Nothing here blocks.
--
-- An *envelope* is how a local service hands a request to a sender: the packed target, a packed time limit or nil, and
-- then the packed arguments.

---@class skyloom.Link one end of a connection

local wire = {}

---@param id integer the socket
---@param limit integer bounds a message that comes in parts, and all unfinished ones together
---@return skyloom.Link
function wire.link(id, limit) end

---Takes the block of a socket's data event.
---@param link skyloom.Link
---@param data lightuserdata
---@param size integer
function wire.feed(link, data, size) end

---@param link skyloom.Link
---@return string? payload nothing until more is fed
---@return "call"|"push"|"trace"|"inconsistent"|"too large"|"malformed" what
---@return integer session
---@return integer|string target
function wire.next_request(link) end

---@param link skyloom.Link
---@return string? payload nothing until more is fed
---@return "success"|"failure"|"inconsistent"|"too large"|"malformed" what
---@return integer session
function wire.next_response(link) end

---Raises if it is not an envelope.
---@param envelope string|lightuserdata
---@param size? integer
---@return integer? ticks
function wire.time_limit(envelope, size) end

---@param link skyloom.Link
---@param session integer
---@param is_call boolean
---@param envelope string|lightuserdata
---@param size? integer
---@return boolean used whether the session is used up; a push that fits one frame needs none
function wire.write_request(link, session, is_call, envelope, size) end

---@param link skyloom.Link
---@param tag string
function wire.write_trace(link, tag) end

---@param link skyloom.Link
---@param session integer
---@param is_success boolean
---@param message string|lightuserdata
---@param size? integer
function wire.write_response(link, session, is_success, message, size) end

---Gives the socket what has been written.
---@param link skyloom.Link
function wire.flush(link) end

---@return string # 32 random bytes
function wire.challenge() end

---@param secret string
---@param text string
---@return string # the HMAC-SHA-256
function wire.prove(secret, text) end

---Takes the same time wherever a proof is wrong.
---@param secret string
---@param text string
---@param proof string
---@return boolean
function wire.verify(secret, text, proof) end

---@param ip string
---@return boolean
function wire.is_loopback(ip) end

---@return string # the host's name and the process id
function wire.process_name() end

return wire
