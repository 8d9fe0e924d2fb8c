-- One tree of values for the whole node.
local skynet = require "skynet"

local datacenter = {}

---Blocks.
---@param ... any keys, from the root down
---@return any # a copy of what is there
function datacenter.get(...)
  return skynet.call("DATACENTER", "lua", "QUERY", ...)
end

---Sets a value, making the levels above it. Blocks.
---@param ... any keys, then the value
---@return any previous
function datacenter.set(...)
  return skynet.call("DATACENTER", "lua", "UPDATE", ...)
end

---Blocks until there is a value at those keys. Raises if something is set below them instead.
---@param ... any keys
---@return any
function datacenter.wait(...)
  return skynet.call("DATACENTER", "lua", "WAIT", ...)
end

return datacenter
