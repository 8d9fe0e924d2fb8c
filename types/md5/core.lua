---@meta md5.core
-- Also known as `md5`. Nothing here blocks.

local md5 = {}

---@param text string
---@return string digest 16 bytes
function md5.sum(text) end

---@param text string
---@return string digest in hex
function md5.sumhexa(text) end

---@param text string
---@param key string
---@return string digest in hex
function md5.hmacmd5(text, key) end

---The exclusive or of two strings of one length.
---@param a string
---@param b string
---@return string
function md5.exor(a, b) end

---@param text string
---@param key string up to 256 bytes
---@param seed? string up to 16 bytes; by default the time
---@return string
function md5.crypt(text, key, seed) end

---Reverses `crypt`.
---@param text string
---@param key string
---@return string
function md5.decrypt(text, key) end

return md5
