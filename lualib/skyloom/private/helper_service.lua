-- The node's instance of a built-in native service that keeps no state.
local skynet = require "skynet.manager"

---@type table<string, integer>
local addresses = {}

---Launches it if nobody has. Raises if that fails.
---@param module string
---@return integer address
return function(module)
  addresses[module] = addresses[module] or skynet.localname("." .. module)
  if not addresses[module] then
    -- If another service has just done the same, each keeps its own.
    addresses[module] = skynet.launch(module) or error(("cannot start %s; the log says why"):format(module), 0)
    skynet.name("." .. module, addresses[module])
  end
  return addresses[module]
end
