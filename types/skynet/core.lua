---@meta skynet.core
-- The kernel, without coroutines. Nothing here blocks. A pointer given to a function that sends is consumed.

local core = {}

---@param address skynet.Address
---@param kind integer the protocol's id
---@param session integer? nil allocates one
---@param message string|lightuserdata
---@param size? integer
---@return integer? session nothing if there is no such service
function core.send(address, kind, session, message, size) end

---As `send`, with a chosen source.
---@param address skynet.Address
---@param source integer 0 for this service
---@param kind integer
---@param session integer?
---@param message string|lightuserdata
---@param size? integer
---@return integer? session
function core.redirect(address, source, kind, session, message, size) end

---Gives every message to `callback` instead of the scheduler. Its errors are logged.
---@param callback fun(kind: integer, message: lightuserdata, size: integer, session: integer, source: integer)
---@param keeps_buffers? boolean the callback must free each buffer
function core.callback(callback, keeps_buffers) end

---Runs a text command; `skyloom.h` lists them, at `skynet_command`.
---@param command string
---@param parameter? string|number
---@return string?
function core.command(command, parameter) end

---@param command string
---@param parameter? string|integer
---@return integer? # or a float, for the statistics that are times
function core.intcommand(command, parameter) end

---@param command string
---@param parameter? string
---@return integer? address
function core.addresscommand(command, parameter) end

---@return integer # a session that is not in use
function core.genid() end

---Logs its arguments, joined by spaces. It does not raise.
function core.error(...) end

---@param address integer
---@return integer harbor
---@return boolean is_remote
function core.harbor(address) end

---Logs `<TRACE tag> nanoseconds text`.
---@param tag string
---@param text string
---@param level? integer adds the position of that stack level
function core.trace(tag, text, level) end

---@return integer # hundredths of a second since `skynet.starttime()`; monotonic
function core.now() end

---@return integer # monotonic nanoseconds
function core.hpc() end

---Serialises nil, booleans, numbers, strings, light userdata, and tables of those to a depth of 32.
---`__pairs` applies, and metatables are dropped.
---@return lightuserdata message which the caller must send or `trash`
---@return integer size
function core.pack(...) end

---@return string # the bytes of `pack`
function core.packstring(...) end

---Raises on damaged bytes. It frees nothing.
---@param message string|lightuserdata|nil
---@param size? integer
---@return any ...
function core.unpack(message, size) end

---Copies a buffer, and does not free it.
---@param message lightuserdata
---@param size integer
---@return string
function core.tostring(message, size) end

---Frees a buffer. A string is ignored.
---@param message string|lightuserdata
---@param size? integer
function core.trash(message, size) end

return core
