---@meta skyloom.private.json
-- The native half of `skyloom.json`.

local native = {}

---@return lightuserdata
function native.null() end

---Raises, with the path, for what JSON cannot hold.
---That is a function, a coroutine, a userdata, an infinity, NaN, invalid UTF-8, or a table whose keys are neither all
---strings nor 1 to n. Tables are read as by `pairs`, and nil gives `null`.
---@param value any
---@return string text
function native.encode(value) end

---The same for its arguments as one array, in which nil is `null` and every empty table is `[]`.
---@return string text
function native.encode_list(...) end

---@param text string
---@param array_mark table the metatable for arrays
---@return any value
---@return string? problem
function native.decode(text, array_mark) end

---The items of an array that begins with a string, with nil for each `null`; or nil and the problem.
---@param text string
---@param array_mark table
---@return any ...
function native.decode_list(text, array_mark) end

return native
