---@meta skyloom.private.bson
-- The functions of `bson`. Nothing here blocks.

---@alias bson.Special string a zero byte, a BSON type, and the content

---A userdata. `tostring` gives its bytes.
---@class bson.Document
---@operator len: integer
local Document = {} -- luacheck: ignore 241

---@return table
function Document:decode() end

---Allows assigning to the top-level fields of a fixed size.
---@return bson.Document
function Document:makeindex() end

---@class bson
local bson = {}

---Raises on what BSON cannot hold, and names the field.
---Text is UTF-8, keys are strings, and an integer takes 32 bits if it fits. An inner table with `__len` is an array,
---and else one with `__pairs` is a document in that order. Any other is an array, without its other keys, if the first
---key that `next` gives is in its sequence; and otherwise a document.
---@param fields table
---@return bson.Document
function bson.encode(fields) end

---@param ... any keys and their values
---@return bson.Document
function bson.encode_order(...) end

---Raises on a malformed document. Gives nothing for a string or nil.
---Decimal128 and `undefined` raise too. JavaScript, a symbol or a DBPointer becomes an "unsupported" value, which is
---written back unchecked. For bytes, use `decode(to_lightuserdata(bytes))`.
---@param document bson.Document|lightuserdata
---@return table
function bson.decode(document) end

---@param document bson.Document|string|lightuserdata
---@return lightuserdata pointer good for as long as the document is kept
function bson.to_lightuserdata(document) end

---@param bytes string
---@return bson.Special
function bson.binary(bytes) end

---Decoding drops milliseconds. As on Skynet, `bson.type` gives the seconds from 2038 to 2106 as 2^32 too low.
---@param seconds integer since 1970
---@return bson.Special
function bson.date(seconds) end

---@param number integer it takes 64 bits even if it is small
---@return bson.Special
function bson.int64(number) end

---@param digits? string 24 in hex; without them the id is fresh
---@return bson.Special
function bson.objectid(digits) end

---@param pattern string
---@param options? string
---@return bson.Special
function bson.regex(pattern, options) end

---@param seconds integer
---@param count? integer by default the next of the node's
---@return bson.Special
function bson.timestamp(seconds, count) end

---The names are "nil", "minkey", "maxkey", "unsupported", and those of the functions above, whose arguments are the
---parts. A binary also has its subtype.
---@param value any
---@return string name
---@return any ... the parts of a special value, or else the value
function bson.type(value) end

return bson
