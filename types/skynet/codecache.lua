---@meta skynet.codecache
-- A file is read and compiled once for the whole node, so later edits are not seen. Nothing here blocks.

local codecache = { loadfile = loadfile }

---Has every file read again the next time that any service loads it.
function codecache.clear() end

---Sets or gives this service's use of the cache. EXIST takes what is there and adds nothing.
---@param mode? "ON"|"EXIST"|"OFF"
---@return "ON"|"EXIST"|"OFF"|nil
function codecache.mode(mode) end

return codecache
