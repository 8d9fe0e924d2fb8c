-- Channels on which any service of the node can publish to all that have subscribed. They can be used once the
-- service has started. The service `multicastd` keeps the lists, and its debug request `INFO` counts them.
local skynet = require "skynet"

---@class skynet.MulticastOptions
---@field channel? integer the id of a channel that exists; without it a new one is made
---@field dispatch? fun(channel: skynet.MulticastChannel, source: integer, ...) may block: each has its own coroutine
---@field pack? fun(...): (string|lightuserdata, integer?) by default as `skynet.pack`
---@field unpack? fun(message: lightuserdata, size: integer): ... by default `skynet.unpack`

---@class skynet.MulticastChannel
---@field channel integer? its id; nil once this object has deleted it
---@field package dispatch function?
---@field package pack function
---@field package unpack function
local Channel = {}
Channel.__index = Channel

---@type integer?
local multicastd
skynet.init(function() multicastd = skynet.uniqueservice "multicastd" end)

---@return integer
local function daemon()
  return multicastd or error("skynet.multicast cannot be used before the service has started", 3)
end

---The object that gets each channel's messages. When the service ends, it leaves them all.
---@type table<integer, skynet.MulticastChannel>
local listeners = setmetatable({}, { __gc = function(all)
  for _, channel in pairs(all) do channel:unsubscribe() end
end })

---@param channel skynet.MulticastChannel
---@return integer
local function id_of(channel)
  return channel.channel or error("the multicast channel has been deleted", 3)
end

---Blocks until the message is in every subscriber's mailbox, this service's included.
function Channel:publish(...)
  local address, id = daemon(), id_of(self)
  local message, size = self.pack(...)
  local bytes = type(message) == "string" and message or skynet.tostring(message, size)
  skynet.trash(message, size)
  skynet.call(address, "lua", "PUBLISH", id, bytes)
end

---Blocks. Whatever is published afterwards comes to this object, in place of any other of this service.
function Channel:subscribe()
  local address, id = daemon(), id_of(self)
  if listeners[id] == self then return end
  listeners[id] = self
  skynet.call(address, "lua", "SUBSCRIBE", id)
end

---Not even the messages that are on their way are dispatched afterwards.
function Channel:unsubscribe()
  local id = self.channel
  if not id or listeners[id] ~= self then return end
  listeners[id] = nil
  skynet.send(daemon(), "lua", "UNSUBSCRIBE", id)
end

---Ends the channel for every service, which its maker's end does not. This object then raises; others publish to
---nobody.
function Channel:delete()
  local id = id_of(self)
  skynet.send(daemon(), "lua", "DELETE", id)
  self.channel, listeners[id] = nil, nil
end

---@return string
function Channel:__tostring()
  return ("[Multicast:%x]"):format(self.channel or 0)
end

skynet.register_protocol {
  name = "multicast", id = skynet.PTYPE_MULTICAST,
  unpack = function(message, size) return message, size end,
  -- The session is the channel's id.
  dispatch = function(id, source, message, size)
    skynet.ignoreret()
    local channel = listeners[id]
    if not channel then return end
    local dispatch = channel.dispatch or error(("multicast channel %d has no dispatch function"):format(id), 0)
    dispatch(channel, source, channel.unpack(message, size))
  end,
}

local multicast = {}

---Blocks if it makes a new channel.
---@param options? skynet.MulticastOptions
---@return skynet.MulticastChannel
function multicast.new(options)
  options = options or {}
  local id = options.channel or skynet.call(daemon(), "lua", "NEW")
  if math.type(id) ~= "integer" then error(("a multicast channel's id is an integer, not %s"):format(type(id)), 2) end
  return setmetatable({
    channel = id, dispatch = options.dispatch, pack = options.pack or skynet.packstring,
    unpack = options.unpack or skynet.unpack,
  }, Channel)
end

return multicast
