-- Behind `skynet.cluster`: the node list, the registered names, and the services that carry the messages.
-- There is a `clustersender` for each node that is called, a `clusteragent` for each incoming connection, and a
-- `clusterproxy` for each proxy. They pass messages on as bytes, without a coroutine for each.
local skynet = require "skynet"
local port = require "skyloom.private.cluster.port"
require "skyloom.private.cluster.relay" -- for its protocol

---@type table<string, string|false>
local nodes = {}
local nowaiting = false
---@type table<string, integer>, table<integer, string>
local addresses, names = {}, {}
---@type table<string, integer>, table<string, integer>, table<integer, true>
local senders, proxies, agents = {}, {}, {}
local launching = require "skynet.queue"()

local commands = {}

---- Nodes ----

---@return table
local function read_node_file()
  local list, path = {}, skynet.getenv "cluster"
  if not path then return list end
  local file <close>, problem = io.open(path)
  local text = file and file:read "a" or error("cannot read the cluster's node list: " .. (problem or path), 0)
  assert(load(text, "@" .. path, "t", list))()
  return list
end

---@param node string
local function tell_sender(node)
  skynet.send(senders[node], "system", nodes[node], nowaiting)
end

---@param key any
---@return boolean
local function is_option(key)
  return type(key) == "string" and key:sub(1, 2) == "__"
end

---@param address any
---@return boolean
local function is_endpoint(address)
  local number = type(address) == "string" and tonumber(address:match "^.+:(%d+)$")
  return number and number <= 0xffff or false
end

---@param list? table
function commands.reload(list)
  list = list or read_node_file()
  for node, address in pairs(list) do
    if not is_option(node) and address ~= false and not is_endpoint(address) then
      error(('cluster node %s must be "host:port" or false, not %s'):format(node, address), 0)
    end
  end
  for node, address in pairs(list) do
    if not is_option(node) then nodes[node] = address end
  end
  if list.__nowaiting ~= nil then nowaiting = list.__nowaiting end
  for node in pairs(senders) do tell_sender(node) end
end

---Blocks.
---@param node string
---@return integer
function commands.sender(node)
  if not senders[node] then
    launching(function()
      if senders[node] then return end
      senders[node] = skynet.newservice("clustersender", tostring(node))
      tell_sender(node)
    end)
  end
  return senders[node]
end

---@return table<string, integer>
function commands.senders()
  return senders
end

---Blocks.
---@param node string
---@param address integer|string
---@return integer
function commands.proxy(node, address)
  local key, sender = skynet.packstring(node, address), commands.sender(node)
  launching(function()
    if proxies[key] then return end
    proxies[key] = skynet.newservice("clusterproxy", tostring(node), address)
    skynet.send(proxies[key], "system", sender, address)
  end)
  return proxies[key]
end

---- Names ----

---The agents hear of it before the caller does, so no later request can meet the old name.
---@param name string
---@param address integer?
local function publish(name, address)
  addresses[name] = address
  for agent in pairs(agents) do skynet.send(agent, "system", name, address) end
end

---@param name string
function commands.unregister(name)
  if not addresses[name] then return end
  names[addresses[name]] = nil
  publish(name, nil)
end

---@param name string
---@param address integer
function commands.register(name, address)
  if addresses[name] then
    error(("the cluster name %s belongs to %s"):format(name, skynet.address(addresses[name])), 0)
  end
  if names[address] then commands.unregister(names[address]) end
  names[address] = name
  publish(name, address)
end

---@param name string
---@return integer?
function commands.queryname(name)
  return addresses[name]
end

---- Ports ----

---Blocks for as long as the connection lasts.
---@param id integer
---@param peer string
local function serve(id, peer)
  local agent = assert(skynet.newservice("clusteragent", peer))
  agents[agent] = true
  pcall(skynet.call, agent, "lua", id, addresses)
  agents[agent] = nil
end

---Blocks.
---@param where string a node or, with `number`, a host
---@param number integer?
---@param max_clients integer?
---@return string? ip
---@return integer? number
function commands.listen(where, number, max_clients)
  if number then return port.open(where, number, max_clients, serve) end
  local problem = nodes[where] == false and "is marked down" or "is not in the node list"
  port.open(nodes[where] or error(("cluster node %s %s"):format(where, problem), 0), nil, max_clients, serve)
end

require("skyloom.private.commands").serve(commands, commands.reload)
