-- Calls between nodes. Each other node has one *sender* service here, which takes a request as the target, a time
-- limit and the arguments.
local skynet = require "skynet"

---@alias skynet.RemoteAddress integer|string a handle, a name on that node, or "@name" from its `cluster.register`

local cluster = {}

---@type table<string, integer>
local senders = {}
---What waits for a sender's address, in order: packed sends, and the tokens that calls wait on.
---@type table<string, (string|table)[]>
local lines = {}
---@type table<string, string> why the last look-up of a sender failed
local problems = {}
---@type integer?
local clusterd

---Blocks.
---@return any ...
local function ask(...)
  clusterd = clusterd or skynet.uniqueservice "clusterd"
  return skynet.call(clusterd, "lua", ...)
end

---Lets a line go. A woken call runs before a fork does, so it is sent before what was behind it.
---@param node string
---@param sender integer?
---@param first integer
local function release(node, sender, first)
  local line = lines[node]
  for index = first, #line do
    local waiting = line[index]
    if type(waiting) == "table" then
      skynet.wakeup(waiting)
      skynet.fork(release, node, sender, index + 1)
      return
    end
    if sender then skynet.rawsend(sender, "lua", waiting) end
  end
  lines[node] = nil
end

---@param node string
---@param waiting string|table
local function join_line(node, waiting)
  if not lines[node] then
    lines[node] = {}
    skynet.fork(function()
      local found, result = pcall(ask, "sender", node)
      if found then senders[node] = result else problems[node] = result end
      if not found then skynet.error(("requests for cluster node %s are dropped: %s"):format(node, result)) end
      release(node, senders[node], 1)
    end)
  end
  table.insert(lines[node], waiting)
end

---@param node any
---@param address any
---@return skynet.RemoteAddress
local function target(node, address)
  if node == nil then error("a cluster node's name is missing", 3) end
  if type(address) == "string" and #address >= 1 and #address <= 255 then return address end
  local handle = math.tointeger(address)
  if handle and handle >= 0 and handle <= 0xffffffff then return handle end
  error("a remote address is a handle, or a name of 1 to 255 bytes, not " .. tostring(address):sub(1, 80), 3)
end

---The service that carries requests to a node. Blocks, the first time.
---@param node string
---@return integer address
function cluster.get_sender(node)
  if lines[node] or not senders[node] then
    local token = {}
    join_line(node, token)
    skynet.wait(token)
  end
  return senders[node] or error(problems[node], 0)
end

---Blocks. The request is packed first, since other coroutines may change its tables while the sender is found.
---@param node string
---@return any ...
local function call_in_line(node, ...)
  local request = skynet.packstring(...)
  return skynet.call(cluster.get_sender(node), "lua", skynet.unpack(request))
end

---Blocks until the reply. For a node that is not in the list it waits for a reload, unless `__nowaiting` is set.
---@param node string
---@param address skynet.RemoteAddress
---@return any ...
function cluster.call(node, address, ...)
  address = target(node, address)
  if lines[node] or not senders[node] then return call_in_line(node, address, nil, ...) end
  return skynet.call(senders[node], "lua", address, nil, ...)
end

---Blocks. As `call`, but raises "timeout" after `ms`. The other node may still serve the request.
---@param ms number
---@param node string
---@param address skynet.RemoteAddress
---@return any ...
function cluster.call_within(ms, node, address, ...)
  if type(ms) ~= "number" or ms ~= ms then error("a time limit is a number of milliseconds", 2) end
  address = target(node, address)
  local ticks = math.ceil(math.max(0, math.min(ms / 10, 1 << 40)))
  if lines[node] or not senders[node] then return call_in_line(node, address, ticks, ...) end
  return skynet.call(senders[node], "lua", address, ticks, ...)
end

---Sends without waiting, in order with this service's calls. It is lost if the node cannot be reached.
---@param node string
---@param address skynet.RemoteAddress
function cluster.send(node, address, ...)
  address = target(node, address)
  if senders[node] and not lines[node] then
    skynet.send(senders[node], "lua", address, nil, ...)
  else
    join_line(node, skynet.packstring(address, nil, ...))
  end
end

---Blocks. Raises if the node has not registered that name.
---@param node string
---@param name string
---@return integer address on that node
function cluster.query(node, name)
  return cluster.call(node, 0, name)
end

---Lets other nodes call this one. Blocks.
---@param where string|integer this node's name in the list, or a port on all interfaces
---@param max_clients? integer
---@return string? ip given with a port
---@return integer? port
function cluster.open(where, max_clients)
  if max_clients ~= nil and type(max_clients) ~= "number" then error("maxclient must be a number", 2) end
  if type(where) == "number" then return ask("listen", "0.0.0.0", where, max_clients) end
  return ask("listen", where, nil, max_clients)
end

---Merges `list`, or else the file of the config key `cluster`, into the node list. Blocks.
---@param list? table<string, string|boolean> "host:port", or false for a node that is down
function cluster.reload(list)
  ask("reload", list)
end

---Makes a service "@name" to other nodes, in place of any name that it had. Blocks, and raises if the name is taken.
---@param name string
---@param address? integer by default this service
function cluster.register(name, address)
  if type(name) ~= "string" then error("a cluster name must be a string, not " .. type(name), 2) end
  if address ~= nil and type(address) ~= "number" then error("a cluster name is for an integer address", 2) end
  ask("register", name, address or skynet.self())
end

---Blocks.
---@param name string
function cluster.unregister(name)
  ask("unregister", name)
end

---A local address that passes "lua" and snax messages on; the same one each time. Blocks.
---@param node string without `address`, "node@name" or "node.name"
---@param address? skynet.RemoteAddress
---@return integer
function cluster.proxy(node, address)
  if address == nil then
    node, address = tostring(node):match "^([^@.]+)([@.].+)$"
    if not node then error('a proxy needs a node and an address, or "node@name", or "node.name"', 2) end
  end
  return ask("proxy", node, target(node, address))
end

---A snax object for a service of another node that has called `snax.enablecluster`. Blocks.
---@param node string
---@param name string the snax service's
---@param address? skynet.RemoteAddress by default that node's unique service of the name
---@return skynet.SnaxObject
function cluster.snax(node, name, address)
  local snax = require "skynet.snax"
  if not address then
    local problem
    address, problem = cluster.call(node, ".service", "QUERY", "snaxd", name)
    if not address then error(problem, 2) end
  end
  return snax.bind(cluster.proxy(node, address), name)
end

return cluster
