-- Adds to `skynet` the functions that name, launch and end services, and gives that table.
---@class skynet
local skynet = require "skynet"
local core = require "skynet.core"
local host = require "skyloom.private.host"

---@param name string which may hold a player's text
---@return string
local function quoted(name)
  return ('"%s"'):format(require("skyloom.private.commands").show(name))
end

---Gives `address` a name. A local one (".name") has no space; if it is taken it keeps its owner, and it vanishes with
---that. A global one is under 16 bytes and not a number.
---@param name string
---@param address integer
function skynet.name(name, address)
  if type(name) ~= "string" then error("a name must be a string, not " .. type(name), 2) end
  if name:sub(1, 1) == "." then
    -- What follows a space would be read as the address.
    if name:find(" ", 1, true) then error("a local name cannot hold a space: " .. quoted(name), 2) end
    core.command("NAME", name .. " " .. skynet.address(address))
  else
    require("skynet.harbor").globalname(name, address)
  end
end

---Gives this service a name; see `skynet.name`.
---@param name string
function skynet.register(name)
  return skynet.name(name, skynet.self())
end

---Starts a service of any module, "snlua" included, without waiting for it.
---@param ... string|number the module, then its parameter's words
---@return integer? address
function skynet.launch(...)
  local words = {}
  for index, word in ipairs { ... } do words[index] = word end
  return (core.addresscommand("LAUNCH", table.concat(words, " ")))
end

---Ends a service, and fails the calls that it owes. A message that it is handling gets half a second to finish.
---@param address integer|string a handle, ":hex" or ".name"
function skynet.kill(address)
  local handle = address
  if type(address) == "string" then
    handle = tonumber(address:match "^:(%x+)$" or "", 16) or skynet.localname(address)
    if not handle and address:sub(1, 1) ~= "." then
      skynet.error(('cannot kill %s: it is neither ":hex" nor ".name"'):format(quoted(address)))
    end
    if not handle then return end
  elseif type(address) ~= "number" then
    error("an address must be a number or a string, not " .. type(address), 2)
  end
  skynet.send(".launcher", "lua", "REMOVE", handle, true)
  core.command("KILL", skynet.address(handle))
end

---Ends every service, writes out the log, and ends the process with status 0.
function skynet.abort()
  core.command "ABORT"
end

---Makes a network-wide unique service the one that gets an empty "client" message from each service that ends. Blocks.
---@param name string
---@param query? boolean wait for somebody else to launch it
---@return integer address
function skynet.monitor(name, query)
  local monitor = (query and skynet.queryservice or skynet.uniqueservice)(true, name)
  core.command("MONITOR", skynet.address(monitor))
  return monitor
end

---@param callback fun(kind: integer, message: lightuserdata, size: integer, session: integer, source: integer)
---@param keeps_buffers boolean
---@param start fun()
local function start_with(callback, keeps_buffers, start)
  core.callback(callback, keeps_buffers)
  host.starter(host.timeout(0, function() skynet.init_service(start) end))
end

---Like `skynet.start`. A type that is a key of `map` is dispatched as its value, and the handler must free the buffer.
---@param map table<integer, integer>
---@param start fun()
function skynet.forward_type(map, start)
  start_with(function(kind, message, size, session, source)
    local mapped = map[kind]
    skynet.dispatch_message(mapped or kind, message, size, session, source)
    if not mapped then core.trash(message, size) end
  end, true, start)
end

---Like `skynet.start`, but every message first passes through `rewrite`.
---@param rewrite fun(kind: integer, message: lightuserdata, size: integer, session: integer, source: integer): ...
---@param start fun()
function skynet.filter(rewrite, start)
  start_with(function(...) skynet.dispatch_message(rewrite(...)) end, false, start)
end

return skynet
