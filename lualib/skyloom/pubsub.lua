-- Topics across the cluster. Nothing here blocks. The node's `skyloom_pubsub` service, its *hub*, routes the messages.
-- The hub starts on first use, and the console's `info` on it counts each topic's services. If it is killed, another
-- takes over the subscriptions, and the messages in between are lost.
local skynet = require "skynet.manager"
local host = require "skyloom.private.host"
local flow = require "skyloom.private.pubsub.flow"
local Topic = require "skyloom.private.pubsub.topic"

local HUB <const> = ".skyloom_pubsub"
local MAX_TOPIC_BYTES <const> = 255
local MAX_PAYLOAD_BYTES <const> = 64 << 10
local MAX_HUB_BACKLOG <const> = 65536
local RETRY_TICKS <const> = 10

---@type table<string, skyloom.Topic> those with subscriptions
local topics = {}
local unacknowledged_bytes, is_watching = 0, false
---@type integer?
local hub

---Launches the hub if there is none, and tells a new one what this service subscribes to. The launcher would block, and
---a message that waited for it would be lost if this service exited.
---@return integer address
local function find_hub()
  if hub and host.is_alive(hub) then return hub end
  local found = skynet.localname(HUB)
  if not found then
    local launched = skynet.launch "snlua skyloom_pubsub" or error("cannot start skyloom_pubsub; the log says why", 0)
    skynet.name(HUB, launched)
    found = skynet.localname(HUB) or launched
    if found ~= launched then skynet.kill(launched) end
  end
  hub, unacknowledged_bytes = found, 0
  for name in pairs(topics) do skynet.send(found, "lua", "subscribe", name) end
  return found
end

---Keeps the subscriptions in force if the hub is killed. Blocks while there are any.
local function watch_hub()
  while next(topics) do
    pcall(skynet.call, find_hub(), "debug", "LINK")
    skynet.sleep(RETRY_TICKS)
  end
  is_watching = false
end

---Messages come by the debug protocol, which leaves "lua" to the game. Blocks if a callback does.
---@param name string
---@param payload string
require("skyloom.private.debug.protocol").builtin.PUBLISHED = function(name, payload)
  unacknowledged_bytes = unacknowledged_bytes + flow.cost(name, payload)
  if unacknowledged_bytes >= flow.BATCH_BYTES then
    local _, sender = skynet.context()
    skynet.send(sender, "lua", "acknowledge", unacknowledged_bytes)
    unacknowledged_bytes = 0
  end
  if topics[name] then topics[name]:deliver(table.pack(skynet.unpack(payload))) end
end

---@param name any
local function check_topic(name)
  if type(name) == "string" and #name >= 1 and #name <= MAX_TOPIC_BYTES then return end
  local given = type(name) == "string" and #name .. " bytes" or type(name)
  error(("a topic is a string of 1 to %d bytes, not %s"):format(MAX_TOPIC_BYTES, given), 3)
end

---A `<close>` variable and the service's end cancel it; dropping it does not.
---@class skyloom.Subscription
---@field package name string
---@field package listener skyloom.Listener
local Subscription = {}
Subscription.__index = Subscription

---The callback is not started again, even for messages that are on their way. A second `cancel` does nothing.
function Subscription:cancel()
  if not self.listener.callback then return end
  local topic = self.listener.topic
  topic:remove(self.listener)
  if topic.count > 0 then return end
  topics[self.name] = nil
  skynet.send(HUB, "lua", "unsubscribe", self.name)
end

Subscription.__close = Subscription.cancel

local pubsub = {}

---Has `callback` run with the values of each message that is published from now on, one message at a time. That
---includes this service's own.
---@param topic string
---@param callback fun(...) may block
---@return skyloom.Subscription
function pubsub.subscribe(topic, callback)
  check_topic(topic)
  if type(callback) ~= "function" then error("a callback must be a function, not " .. type(callback), 2) end
  if not topics[topic] then
    skynet.send(find_hub(), "lua", "subscribe", topic)
    topics[topic] = Topic.new(topic)
  end
  if not is_watching then
    is_watching = true
    skynet.fork(watch_hub)
  end
  return setmetatable({ name = topic, listener = topics[topic]:add(callback) }, Subscription)
end

---Sends values to a topic's subscribers on every node. A receiver that is too far behind loses them, as does a node
---that has failed; a waiting message counts as 256 bytes more than its size. The first drop for each cause is logged,
---and then a count every five seconds.
---@param topic string
---@param ... any as for a message
---@return true? sent nil if the hub is too far behind to take it
---@return string? problem
function pubsub.publish(topic, ...)
  check_topic(topic)
  local payload = skynet.packstring(...)
  if #payload > MAX_PAYLOAD_BYTES then
    error(("a published message has at most %d bytes, not %d"):format(MAX_PAYLOAD_BYTES, #payload), 2)
  end
  local address = find_hub()
  if host.backlog(address) >= MAX_HUB_BACKLOG then
    local problem = "skyloom_pubsub is overloaded"
    flow.note_drop(problem)
    return nil, problem
  end
  skynet.send(address, "lua", "publish", topic, payload)
  return true
end

return pubsub
