-- The shards that a host has open, and what else all its parts need to know.
local skynet = require "skynet"

---Leaves an epoch 25 bits.
local SERIAL_BITS <const> = 38

---@class skyloom.Shard
---@field number integer
---@field epoch integer
---@field phase "open"|"draining"|"closing"|"closed" a draining one takes only the calls of other entities
---@field residents table<string, skyloom.Resident>
---@field stamp integer the last that it has given out
---@field outbox table<string, skyloom.Letter[]> by receiver
---@field letters integer how many are in it, or on their way there

local shards = {}

---@type table<integer, skyloom.Shard>
shards.open = {}

---Those of all the open shards, by key.
---@type table<string, skyloom.Resident>
shards.residents = {}

---Why this host dropped a shard that has had no owner since.
---@type table<integer, string>
shards.losses = {}

---The tick until which no other node can have been given these shards.
---@type number
shards.lease_until = 0

---The address of this host's store service.
---@type integer
shards.store = nil

---Set by the host: drops a shard whose stored state is no longer known.
---@type fun(shard: skyloom.Shard, reason: string)
shards.lose = nil

---@param number integer
---@param epoch integer
---@return skyloom.Shard
function shards.new(number, epoch)
  return {
    number = number, epoch = epoch, phase = "open", residents = {}, stamp = epoch << SERIAL_BITS,
    outbox = {}, letters = 0,
  }
end

---@param shard skyloom.Shard
---@return integer # greater than any that this shard has had, under any owner
function shards.stamp(shard)
  shard.stamp = shard.stamp + 1
  return shard.stamp
end

---Blocks, and raises if the store fails.
---@return any ...
function shards.read(...)
  local rows, problem = skynet.call(shards.store, "lua", ...)
  return rows or error("the store cannot be read: " .. problem, 0)
end

return shards
