-- Services that are written as named methods, and the objects through which they are called.
local skynet = require "skynet"
local definition = require "skyloom.private.snax.definition"

local SYSTEM <const> = definition.SYSTEM

---@class skynet.SnaxObject
---@field req table<string, fun(...): ...> calls `response.<name>`, and blocks
---@field post table<string, fun(...)> sends to `accept.<name>`
---@field handle integer
---@field type string the snax service's name

local snax = { interface = definition.interface }

skynet.register_protocol { name = "snax", id = skynet.PTYPE_SNAX, pack = skynet.pack, unpack = skynet.unpack }

---@type table<skynet.Address, skynet.SnaxObject>
local objects = setmetatable({}, { __mode = "v" })

local Object = { __tostring = function(object)
  return (math.type(object.handle) == "integer" and "[%s:%x]" or "[%s:%s]"):format(object.type, object.handle)
end }

---@param address skynet.Address
---@param interface skynet.SnaxInterface
---@param group "accept"|"response"
---@return table<string, function>
local function stubs(address, interface, group)
  local made = setmetatable({}, { __index = function(made, name)
    local number = interface[group][name]
    if not number then error(("the snax service %s has no %s.%s"):format(interface.name, group, name), 2) end
    made[name] = group == "accept" and function(...) skynet.send(address, "snax", number, ...) end
      or function(...) return skynet.call(address, "snax", number, ...) end
    return made[name]
  end })
  -- The functions stay behind a metatable, so that an object can be part of a message.
  return setmetatable({}, { __index = made })
end

---@param address skynet.Address
---@param name string the snax service's
---@return skynet.SnaxObject # the same one for as long as it is held
function snax.bind(address, name)
  if type(address) ~= "number" and type(address) ~= "string" then
    error("an address must be a number or a string, not " .. type(address), 2)
  end
  local object = objects[address]
  if object and object.type == name then return object end
  local interface = definition.interface(name)
  object = setmetatable({
    req = stubs(address, interface, "response"), post = stubs(address, interface, "accept"),
    handle = address, type = name,
  }, Object)
  objects[address] = object
  return object
end

---Blocks until the service's `init(...)` has returned, and raises if that fails.
---@param name string
---@return integer address
function snax.rawnewservice(name, ...)
  definition.interface(name)
  -- Packed first, so that an argument that cannot be sent leaves no service behind.
  local request = skynet.packstring(SYSTEM.init, ...)
  local address = skynet.newservice("snaxd", name) or error(name .. " exited while it was starting", 2)
  skynet.rawcall(address, "snax", request)
  return address
end

---Blocks until the service's `init(...)` has returned, and raises if that fails.
---@param name string
---@return skynet.SnaxObject
function snax.newservice(name, ...)
  return snax.bind(snax.rawnewservice(name, ...), name)
end

---Blocks.
---@param command string for `.service`
---@param name string
---@return skynet.SnaxObject
local function unique(command, name, ...)
  definition.interface(name)
  local address, problem = skynet.call(".service", "lua", command, "snaxd", name, ...)
  return snax.bind(address or error(problem, 0), name)
end

---The node's one instance, which the first caller launches with its arguments. Blocks until it has started.
---@param name string
---@return skynet.SnaxObject
function snax.uniqueservice(name, ...)
  return unique("LAUNCH", name, ...)
end

---As `uniqueservice`, for the network-wide instance, which is another one. Blocks.
---@param name string
---@return skynet.SnaxObject
function snax.globalservice(name, ...)
  return unique("GLAUNCH", name, ...)
end

---Blocks until somebody has launched it with `uniqueservice`.
---@param name string
---@return skynet.SnaxObject
function snax.queryservice(name)
  return unique("QUERY", name)
end

---Blocks until somebody has launched it with `globalservice`.
---@param name string
---@return skynet.SnaxObject
function snax.queryglobal(name)
  return unique("GQUERY", name)
end

---@param what string
---@return function
local function own_dispatcher(what)
  return skynet.dispatch "snax" or error(("snax.%s works only inside a snax service"):format(what), 3)
end

---@return skynet.SnaxObject
function snax.self()
  own_dispatcher "self"
  return snax.bind(skynet.self(), SERVICE_NAME)
end

---Also takes requests as "lua" messages, which is how they come from other nodes.
function snax.enablecluster()
  skynet.dispatch("lua", own_dispatcher "enablecluster")
end

---Blocks.
---@param object skynet.SnaxObject
---@param number integer
---@return any ...
local function call_system(object, number, ...)
  if type(object) ~= "table" or not object.handle then
    error("expected a snax object; snax.bind makes one from an address", 3)
  end
  return skynet.call(object.handle, "snax", number, ...)
end

---Runs the service's `exit(...)`, and ends it. Blocks. If `exit` raises, so does this, and the service goes on.
---@param object skynet.SnaxObject
function snax.kill(object, ...)
  call_system(object, SYSTEM.exit, ...)
end

---Kills this service. Blocks, and returns only by raising.
function snax.exit(...)
  snax.kill(snax.self(), ...)
end

---@param ok boolean
local function results_or_error(ok, ...)
  if not ok then error(..., 0) end
  return ...
end

---Replaces methods of one running service with those in `source`. Blocks.
---1. The source's top level runs, with the service's globals readable.
---2. Each local that is still nil is joined to the running code's local of that name, if some function uses one. It is
---looked for in the methods being replaced, then in the rest of the file and earlier patches, then in the game's
---modules whose functions those hold in locals.
---3. Its methods, `init` and `exit` replace the old ones, and the globals that it set become the service's.
---4. Its `hotfix(...)` runs. An error here is raised, and the patch stays.
---
---Nothing is replaced if the source does not compile, raises in step 1, defines a method that the service lacks, or
---names a local of which step 2 finds several in one place.
---@param object skynet.SnaxObject
---@param source string
---@return any ... what the source's `hotfix(...)` gives
function snax.hotfix(object, source, ...)
  return results_or_error(call_system(object, SYSTEM.hotfix, source, ...))
end

---Blocks.
---@param object skynet.SnaxObject
---@return table<string, { count: integer, time: number }> # by method: calls, and the seconds of those that returned
function snax.profile_info(object)
  return (call_system(object, SYSTEM.profile))
end

---Logs `format:format(...)`.
---@param format string
function snax.printf(format, ...)
  skynet.error(string.format(format, ...))
end

return snax
