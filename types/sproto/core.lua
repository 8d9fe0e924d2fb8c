---@meta sproto.core
-- What a game's own `sproto.lua` builds on. Handles are good in every service, for ever. Nothing here blocks.

---@alias sproto.SchemaHandle lightuserdata
---@alias sproto.TypeHandle lightuserdata NULL stands for `response nil`
---@alias sproto.Data string|lightuserdata a pointer is followed by its size

local core = {}

---@param compiled string
---@return sproto.SchemaHandle? schema
---@return string? problem
function core.newproto(compiled) end

---Frees nothing: equal schemas are loaded once for the whole node.
---@param schema sproto.SchemaHandle
function core.deleteproto(schema) end

---Logs the types and the protocols.
---@param schema sproto.SchemaHandle
function core.dumpproto(schema) end

---@param schema sproto.SchemaHandle
---@param slot? integer 0 to 15; by default 0
function core.saveproto(schema, slot) end

---Raises if the slot is empty.
---@param slot? integer
---@return sproto.SchemaHandle
function core.loadproto(slot) end

---@param schema sproto.SchemaHandle
---@param name string
---@return sproto.TypeHandle?
function core.querytype(schema, name) end

---@param schema sproto.SchemaHandle
---@param protocol string|integer
---@return string|integer|nil other the tag for a name, and the name for a tag
---@return sproto.TypeHandle? request
---@return sproto.TypeHandle? response
function core.protocol(schema, protocol) end

---@param type sproto.TypeHandle?
---@return table?
function core.default(type) end

---@param type sproto.TypeHandle?
---@param value table?
---@return string bytes empty without a type
function core.encode(type, value) end

---Gives nothing without a type.
---@param type sproto.TypeHandle?
---@param ... any a string, or a pointer and a size; then perhaps a table to fill
---@return table value
---@return integer size the bytes that were used
function core.decode(type, ...) end

---@param data sproto.Data
---@param size? integer
---@return string
function core.pack(data, size) end

---@param data sproto.Data
---@param size? integer
---@return string bytes padded with zeros to a multiple of 8
function core.unpack(data, size) end

return core
