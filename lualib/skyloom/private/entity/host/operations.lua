-- The commands that an entity has run under an `op`: the latest in memory, and all in the store.
local skynet = require "skynet"
local gather = require "skyloom.private.entity.host.gather"
local journal = require "skyloom.private.entity.host.journal"
local shards = require "skyloom.private.entity.host.shards"

local REMEMBERED <const> = 1024

---@class skyloom.RecentOperations
---@field outcomes table<string, string> by op: the command's name, a zero byte, and its packed results
---@field ring table<integer, string> the ops, by their number modulo `REMEMBERED`

local operations = {}

local find_stored = gather(function(wanted)
  local keys, found, outcomes = {}, {}, {}
  for index, pair in ipairs(wanted) do keys[2 * index - 1], keys[2 * index] = pair[1], pair[2] end
  for _, row in ipairs(shards.read("outcomes", keys)) do
    -- By op too, since an entity that has been loaded anew may ask beside its last stay.
    outcomes[row[1]] = outcomes[row[1]] or {}
    outcomes[row[1]][row[2]] = row[3] .. "\0" .. row[4]
  end
  for index, pair in ipairs(wanted) do found[index] = outcomes[pair[1]] and outcomes[pair[1]][pair[2]] end
  return found
end)

---@param recent skyloom.RecentOperations
---@param number integer
---@param op string
---@param outcome string
local function remember(recent, number, op, outcome)
  local slot = (number - 1) % REMEMBERED + 1
  if recent.ring[slot] then recent.outcomes[recent.ring[slot]] = nil end
  recent.ring[slot], recent.outcomes[op] = op, outcome
end

---Blocks if it must ask the store, and raises if that fails.
---@param resident skyloom.Resident
---@param op string
---@return string? command nil if the op is new
---@return string? results
function operations.find(resident, op)
  local count = resident.books.operations or 0
  if not resident.recent then
    local recent = { outcomes = {}, ring = {} }
    for _, row in ipairs(count > 0 and shards.read("recent_outcomes", resident.key, count - REMEMBERED) or {}) do
      remember(recent, row[1], row[2], row[3] .. "\0" .. row[4])
    end
    resident.recent = recent
  end
  local outcome = resident.recent.outcomes[op] or count > REMEMBERED and find_stored { resident.key, op }
  if outcome then return outcome:match "^([^\0]*)\0(.*)$" end
end

---@param resident skyloom.Resident
---@param request skyloom.Request whose op `find` has not found
---@param results string
function operations.add(resident, request, results)
  local unit, op, number = journal.unit(resident), request.op --[[@as string]], (resident.books.operations or 0) + 1
  local row = {
    resident.key, op, number, resident.shard.epoch, math.floor(skynet.time() * 1000), request.method, request.arguments,
    results,
  }
  unit.operations = table.move(row, 1, #row, #(unit.operations or "") + 1, unit.operations or {})
  unit.has_row, unit.bytes, resident.books.operations = true, unit.bytes + #request.arguments + #results + 512, number
  remember(resident.recent, number, op, request.method .. "\0" .. results)
end

return operations
