-- Routes publications: one copy to each service that subscribes, and one to the same service on each other node.
local skynet = require "skynet"
local cluster = require "skynet.cluster"
local peers = require "skyloom.private.pubsub.peers"
local flow = require "skyloom.private.pubsub.flow"
local refuse_command = require("skyloom.private.commands").refuse

local HUB <const> = ".skyloom_pubsub"

---@class skyloom.Subscriber
---@field topics table<string, true>
---@field in_flight_bytes integer

---@type table<integer, skyloom.Subscriber>
local subscribers = {}
---@type table<string, table<integer, skyloom.Subscriber>>
local topics = {}
---@type table<string, { in_flight_bytes: integer, batch_bytes: integer }>
local nodes = {}

---Each gets its sender's address first.
local commands = {}

---@param address integer
---@param topic string
function commands.unsubscribe(address, topic)
  local audience = topics[topic]
  if not (audience and audience[address]) then return end
  subscribers[address].topics[topic], audience[address] = nil, nil
  if not next(audience) then topics[topic] = nil end
end

---Blocks until the subscriber ends, and forgets it.
---@param address integer
local function watch(address)
  pcall(skynet.call, address, "debug", "LINK")
  for topic in pairs(subscribers[address].topics) do commands.unsubscribe(address, topic) end
  subscribers[address] = nil
end

---@param address integer
---@param topic string
function commands.subscribe(address, topic)
  if not subscribers[address] then
    subscribers[address] = { topics = {}, in_flight_bytes = 0 }
    skynet.fork(watch, address)
  end
  topics[topic] = topics[topic] or {}
  subscribers[address].topics[topic], topics[topic][address] = true, subscribers[address]
end

---@param address integer
---@param bytes integer
function commands.acknowledge(address, bytes)
  local subscriber = subscribers[address]
  if subscriber then subscriber.in_flight_bytes = math.max(0, subscriber.in_flight_bytes - bytes) end
end

---Delivers on this node only.
---@param topic string
---@param payload string
function commands.deliver(_, topic, payload)
  if not topics[topic] then return end
  local message, cost = skynet.packstring("PUBLISHED", topic, payload), flow.cost(topic, payload)
  for address, subscriber in pairs(topics[topic]) do
    if subscriber.in_flight_bytes < flow.WINDOW_BYTES then
      subscriber.in_flight_bytes = subscriber.in_flight_bytes + cost
      skynet.rawsend(address, "debug", message)
    else
      flow.note_drop(("the subscriber %s is too far behind"):format(skynet.address(address)))
    end
  end
end

---Another node's call, whose answer shows that what it sent before has been handled.
function commands.sync()
  skynet.retpack()
end

---Blocks until what has been sent to a node has been handled or dropped. Any end of a call but a timeout shows that.
---@param name string
local function await_sends(name)
  repeat
    local ok, problem = pcall(cluster.call, name, HUB, "sync")
  until ok or not problem:find "timeout: no reply"
end

---@param name string
---@param topic string
---@param payload string
local function forward(name, topic, payload)
  local node, cost = nodes[name] or { in_flight_bytes = 0, batch_bytes = 0 }, flow.cost(topic, payload)
  nodes[name] = node
  if node.in_flight_bytes >= flow.WINDOW_BYTES then
    return flow.note_drop(("the node %s is unreachable or too far behind"):format(name))
  end
  cluster.send(name, HUB, "deliver", topic, payload)
  node.in_flight_bytes, node.batch_bytes = node.in_flight_bytes + cost, node.batch_bytes + cost
  if node.batch_bytes < flow.BATCH_BYTES then return end
  local batch_bytes = node.batch_bytes
  node.batch_bytes = 0
  skynet.fork(function()
    await_sends(name)
    node.in_flight_bytes = node.in_flight_bytes - batch_bytes
  end)
end

---@param topic string
---@param payload string
function commands.publish(source, topic, payload)
  commands.deliver(source, topic, payload)
  for _, name in ipairs(peers.list()) do forward(name, topic, payload) end
end

---@return table<string, integer> # how many services subscribe to each topic
skynet.info_func(function()
  local counts = {}
  for topic, audience in pairs(topics) do
    for _ in pairs(audience) do counts[topic] = (counts[topic] or 0) + 1 end
  end
  return counts
end)

-- Nobody waits for this service's start, so it must be ready as soon as its main chunk ends.
skynet.dispatch("lua", function(_, source, name, ...)
  (commands[name] or refuse_command(name))(source, ...)
end)
skynet.start(function() skynet.send(".launcher", "lua", "ENLIST", "snlua skyloom_pubsub") end)
