---@meta skyloom.private.sproto
-- What `sproto` and `sprotoparser` need beyond `sproto.core`. Nothing here blocks.

local private = {}

---Compiles schema text. A mistake raises `label:line: problem`.
---@param text string
---@param label? string by default `schema`
---@return string compiled
function private.compile(text, label) end

---Encodes one struct, or a header and a body, and packs the whole.
---@param first sproto.TypeHandle
---@param first_value table
---@param second? sproto.TypeHandle
---@param second_value? table
---@return string
function private.encode_packed(first, first_value, second, second_value) end

---@param type sproto.TypeHandle?
---@param bytes string
---@param skipped integer the size of the header
---@return table? value nil without a type
function private.decode_after(type, bytes, skipped) end

return private
