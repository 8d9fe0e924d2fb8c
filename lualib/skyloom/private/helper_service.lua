-- The node's instance of a built-in native service that keeps no state.
local skynet = require "skynet.manager"

---Launches it if nobody has. Raises if that fails.
---@param module string
---@return integer address
return function(module)
  local address = skynet.localname("." .. module)
  if address then return address end
  address = skynet.launch(module) or error(("cannot start %s; the log says why"):format(module), 0)
  -- If another service has just done the same, only one of the two gets the name, and the other serves this once.
  skynet.name("." .. module, address)
  return address
end
