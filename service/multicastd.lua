-- Behind `skynet.multicast`. Each subscriber gets a copy of its own, so one that ends with mail unread leaks nothing.
local skynet = require "skynet"
local core = require "skynet.core"

---An id travels as a session.
local MAX_ID <const> = 0x7fffffff

---Each channel's subscribers.
---@type table<integer, table<integer, true>>
local channels = {}
local last_id = 0

local commands = {}

---@return integer id
function commands.NEW()
  repeat last_id = last_id % MAX_ID + 1 until not channels[last_id]
  channels[last_id] = {}
  return last_id
end

---@param id integer
function commands.DELETE(id)
  channels[id] = nil
end

---@param id integer
function commands.SUBSCRIBE(id)
  local _, subscriber = skynet.context()
  if channels[id] then channels[id][subscriber] = true end
end

---@param id integer
function commands.UNSUBSCRIBE(id)
  local _, subscriber = skynet.context()
  if channels[id] then channels[id][subscriber] = nil end
end

---@param id integer
---@param message string
function commands.PUBLISH(id, message)
  local subscribers, _, publisher = channels[id], skynet.context()
  -- Taken first: if the id happened to equal this call's session, a redirect would pass the call itself on.
  local respond = skynet.response()
  for subscriber in pairs(subscribers or {}) do
    if not core.redirect(subscriber, publisher, skynet.PTYPE_MULTICAST, id, message) then
      subscribers[subscriber] = nil
    end
  end
  respond(true)
end

skynet.info_func(function()
  local totals = { channels = 0, subscriptions = 0 }
  for _, subscribers in pairs(channels) do
    totals.channels = totals.channels + 1
    for _ in pairs(subscribers) do totals.subscriptions = totals.subscriptions + 1 end
  end
  return totals
end)

require("skyloom.private.commands").serve(commands)
