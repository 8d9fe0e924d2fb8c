-- A node without etcd, which owns every shard.
local skynet = require "skynet"
local holdings = require "skyloom.private.entity.coordinator.holdings"
local names = require "skyloom.private.entity.names"

---How a node comes by its shards.
---@class skyloom.Ownership
---@field start fun(store_id: string) blocks, and raises if the node cannot start
---@field lost fun(reason: string) a host has dropped a shard
---@field trouble fun(): string? why the node should have no clients
---@field count_nodes fun(): integer
---@field leave fun(quiesce: fun()) blocks until the shards are stored and handed over
local alone = {}

local is_claiming, is_leaving = false, false
---@type string?
local ousted

---Blocks.
---@return boolean holds_all
local function claim_missing()
  local missing = {}
  for number = 0, names.SHARDS - 1 do
    if not holdings.held[number] then missing[#missing + 1] = number end
  end
  if missing[1] then holdings.claim(missing, function() return true end) end
  return #holdings.list() == names.SHARDS
end

function alone.start()
  holdings.tell_hosts("lease", math.huge)
  if claim_missing() then return end
  error("entity_store: " .. (holdings.failure and holdings.failure.reason or "another node is claiming its shards"), 0)
end

function alone.lost(reason)
  -- Claiming back would start a fight in which neither node served.
  if reason:find "claimed again" and not ousted then
    ousted = "another node has claimed shards of this store; nodes that share one need etcd"
    skynet.error("entities: this node stops serving, as " .. ousted)
    holdings.tell_hosts("lease", 0, ousted)
  end
  if is_claiming then return end
  is_claiming = true
  skynet.timeout(1, function()
    repeat until ousted or is_leaving or claim_missing()
    is_claiming = false
  end)
end

function alone.trouble()
  return ousted or holdings.failure and "the store fails: " .. holdings.failure.reason
end

function alone.count_nodes()
  return 1
end

function alone.leave(quiesce)
  quiesce()
  is_leaving = true
  holdings.release(holdings.list "open")
end

return alone
