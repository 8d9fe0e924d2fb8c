-- Writing soft state behind: soon to the cache, and every few seconds to the store. Each copy has a stamp, and the
-- greater one is loaded.
local skynet = require "skynet"
local cache = require "skyloom.private.entity.host.cache"
local codec = require "skyloom.private.entity.codec"
local host = require "skyloom.private.host"
local journal = require "skyloom.private.entity.host.journal"
local log = require "skyloom.private.entity.log"
local names = require "skyloom.private.entity.names"
local shards = require "skyloom.private.entity.host.shards"

local CACHE_TICKS <const> = 4
local CACHE_ROWS <const> = 4 * 256
-- Entities are gathered in small groups, so that no transaction is long.
local GROUP_TICKS <const>, STORE_TICKS <const> = 2, 300
local CACHED_HEAD <const> = ">i8c8"
local TO_SOFT <const> = { self = { soft = {} } }

local soft = {}

---@param resident skyloom.Resident
---@return string?
local function encode(resident)
  if not resident.self or resident.is_discarded then return nil end
  local value = resident.self.soft
  local bytes, problem = codec.encode("soft", codec.MAX_STATE_BYTES, value)
  if type(value) ~= "table" then bytes, problem = nil, "soft must be a table, not " .. type(value) end
  if not bytes then log("%s: %s", names.label(resident.key), problem) end
  return bytes
end

---@param ticks integer
---@param flush fun(group: skyloom.Resident[]) may block
---@return fun(resident: skyloom.Resident)
local function grouped(ticks, flush)
  local group
  local function close()
    local closed = group
    group = nil
    flush(closed)
  end
  return function(resident)
    if not group then
      group = {}
      skynet.timeout(ticks, close)
    end
    group[#group + 1] = resident
  end
end

local cache_soon = grouped(CACHE_TICKS, function(group)
  local rows = {}
  host.prefetch_all(group, 1, TO_SOFT)
  for _, resident in ipairs(group) do
    local bytes, shard, count = encode(resident), resident.shard, #rows
    resident.cache_due = false
    if bytes and bytes ~= resident.soft_cached then
      -- The store's copy must get a later stamp, even if the value goes back to what that has.
      resident.soft_cached, resident.soft_stored = bytes, false
      rows[count + 1], rows[count + 2], rows[count + 3] = shard.number, shard.epoch, resident.key
      rows[count + 4] = CACHED_HEAD:pack(shards.stamp(shard), resident.definition.shape) .. bytes
    end
    if #rows >= CACHE_ROWS then
      skynet.fork(cache.write, rows)
      rows = {}
    end
  end
  if rows[1] then cache.write(rows) end
end)

---@param row skyloom.Extra
local function store_again(row)
  local resident = shards.residents[row[1]]
  if not resident then return end
  resident.soft_stored = false
  soft.touch(resident)
end

---Adds the soft state to the next transaction, if it has changed.
---@param resident skyloom.Resident
---@return boolean added
function soft.store(resident)
  local bytes = resident.definition.soft and encode(resident)
  if not bytes or bytes == resident.soft_stored then return false end
  local shard = resident.shard
  resident.soft_stored, resident.soft_cached = bytes, cache.is_on and bytes or nil
  journal.add_extra {
    resident.key, shards.stamp(shard), resident.definition.shape, bytes,
    table = "soft", shard = shard, bytes = #bytes, on_failure = store_again,
  }
  return true
end

local store_later = grouped(GROUP_TICKS, function(group)
  skynet.sleep(STORE_TICKS - GROUP_TICKS)
  host.prefetch_all(group, 1, TO_SOFT)
  for _, resident in ipairs(group) do
    resident.store_due = false
    soft.store(resident)
  end
end)

---Notes that the soft state may have changed.
---@param resident skyloom.Resident
function soft.touch(resident)
  if not resident.definition.soft then return end
  if not resident.store_due then
    resident.store_due = true
    store_later(resident)
  end
  if cache.is_on and not resident.cache_due then
    resident.cache_due = true
    cache_soon(resident)
  end
end

---@param cached string
---@return integer stamp
---@return string shape
---@return string bytes
function soft.parse_cached(cached)
  local stamp, shape, rest = CACHED_HEAD:unpack(cached)
  return stamp, shape, cached:sub(rest)
end

return soft
