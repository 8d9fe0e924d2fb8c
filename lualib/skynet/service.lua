-- Unique services whose code is a function instead of a file.
local skynet = require "skynet"

local service = {}

---@type integer?
local provider

---Blocks.
---@return any ...
local function ask(...)
  provider = provider or skynet.uniqueservice "service_provider"
  return skynet.call(provider, "lua", ...)
end

---The service called `name`, which the first caller starts by running `main(...)` in it. Blocks until it has started.
---@param name string
---@param main function may block, and may call `skynet.start`. It can use no local of the code around it.
---@return integer address
function service.new(name, main, ...)
  for index = 1, 2 do
    local upvalue = debug.getupvalue(main, index)
    if upvalue and (index > 1 or upvalue ~= "_ENV") then
      local culprit = upvalue == "_ENV" and debug.getupvalue(main, 1) or upvalue
      error(("the function of service %s uses the outer local '%s'"):format(name, culprit), 2)
    end
  end
  return ask("launch", name, string.dump(main), ...)
end

---Blocks until the service exists, and raises if it could not start.
---@param name string
---@return integer address
function service.query(name)
  return ask("query", name)
end

---Kills the service, and frees its name. Blocks.
---@param name string
---@return boolean existed
function service.close(name)
  return ask("close", name)
end

return service
