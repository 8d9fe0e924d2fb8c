-- A service's own additions to the debug protocol.
local protocol = require "skyloom.private.debug.protocol"

local debugging = {}

---Adds a request. The built-in names cannot be replaced.
---@param name string
---@param handler fun(...) must reply itself, and may block
function debugging.reg_debugcmd(name, handler)
  protocol.requests[name] = protocol.builtin[name] or handler
end

return debugging
