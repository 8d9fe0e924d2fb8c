-- Which node should have which shards. Every node works out the same from the same view, so there is no leader.
local SHARDS <const> = require("skyloom.private.entity.names").SHARDS

---@class skyloom.Member
---@field address string
---@field weight integer 0 for one that wants no shards
---@field hosts integer

---@class skyloom.View
---@field members table<string, skyloom.Member> by lease
---@field owners table<integer, string> the lease of each shard that has one

local plan = {}

---@param view skyloom.View
---@return table<string, number> # how far each member that wants shards is above its share
local function excesses(view)
  local total, excess = 0, {}
  for _, member in pairs(view.members) do total = total + member.weight end
  for lease, member in pairs(view.members) do
    if member.weight > 0 then excess[lease] = -SHARDS * member.weight / total end
  end
  for _, lease in pairs(view.owners) do
    if excess[lease] then excess[lease] = excess[lease] + 1 end
  end
  return excess
end

---@param excess table<string, number>
---@return string? lease
local function neediest(excess)
  local best
  for lease, amount in pairs(excess) do
    if not best or amount < excess[best] or (amount == excess[best] and lease < best) then best = lease end
  end
  return best
end

---@param view skyloom.View
---@param lease string
---@return integer[] # the shards without an owner that fall to this member
function plan.to_take(view, lease)
  local excess, numbers = excesses(view), {}
  for number = 0, SHARDS - 1 do
    local taker = not view.owners[number] and neediest(excess)
    if taker then excess[taker] = excess[taker] + 1 end
    if taker == lease then numbers[#numbers + 1] = number end
  end
  return numbers
end

---@param view skyloom.View
---@param lease string
---@return integer # how many shards this member should give up, each of which makes the cluster more even
function plan.to_give(view, lease)
  local excess, count = excesses(view), 0
  local taker = neediest(excess)
  if not taker then return 0 end
  if not excess[lease] then return SHARDS end
  while excess[lease] > 0 and excess[lease] - excess[taker] > 1.001 do
    excess[lease], excess[taker], count = excess[lease] - 1, excess[taker] + 1, count + 1
    taker = neediest(excess) --[[@as string]]
  end
  return count
end

---@param view skyloom.View
---@return boolean
function plan.is_all_owned(view)
  for number = 0, SHARDS - 1 do
    if not view.owners[number] then return false end
  end
  return true
end

return plan
