---@meta skynet.cluster.core

local core = {}

---@param address any
---@return true? # whether it is a string that starts with "@"
function core.isname(address) end

return core
