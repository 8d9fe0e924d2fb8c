-- A node among others. Ten times a second it compares etcd, the plan and what it holds, and mends the difference.
local skynet = require "skynet"
local etcd = require "skyloom.private.entity.coordinator.etcd"
local holdings = require "skyloom.private.entity.coordinator.holdings"
local membership = require "skyloom.private.entity.coordinator.membership"
local plan = require "skyloom.private.entity.coordinator.plan"
local settings = require "skyloom.private.entity.settings"

local ROUND_TICKS <const> = 10
local KEYS_PER_TRANSACTION <const> = 128
---Shards move to even the load this few at a time, and this many off a node that is stopping.
local GRADUAL <const>, HURRIED <const> = 4, 32
local MOVE_PAUSE_TICKS <const> = 25
---A node that cannot use the store for this long leaves its shards to the others.
local STORE_PATIENCE_TICKS <const> = 500
local PROBE_TICKS <const> = 50
---When all start or lose their leases at once, the first waits this long for the others, or it would take every shard.
local GATHERING_TICKS <const> = 50
---How long a node that has given up its shards waits for the others to stop sending to it.
local LINGER_TICKS <const> = 50

---@class skyloom.Election: skyloom.Ownership
local election = {}

local has_joined, is_leaving, is_moving = false, false, false
---@type string? the last that was logged
local logged_trouble
local announced_at = 0

---@return boolean
local function lacks_store()
  return holdings.failure ~= nil and skynet.now() - holdings.failure.since > STORE_PATIENCE_TICKS
end

---Blocks.
---@param change fun(keys: string[], lease: string)
---@param numbers integer[]
---@param lease string
local function change_keys(change, numbers, lease)
  for first = 1, #numbers, KEYS_PER_TRANSACTION do
    local keys = {}
    for index = first, math.min(#numbers, first + KEYS_PER_TRANSACTION - 1) do
      keys[#keys + 1] = membership.shard_key(numbers[index])
    end
    pcall(change, keys, lease)
  end
  membership.read()
end

---Blocks.
---@param numbers integer[]
---@return boolean
local function are_still_ours(numbers)
  if not membership.read() then return false end
  for _, number in ipairs(numbers) do
    if not membership.lease or membership.view.owners[number] ~= membership.lease then return false end
  end
  return true
end

---Starts to release what this node holds and no longer may.
local function release_forfeited()
  local forfeited, has_trouble = {}, membership.trouble()
  for _, number in ipairs(holdings.list "open") do
    if has_trouble or membership.view.owners[number] ~= membership.lease then forfeited[#forfeited + 1] = number end
  end
  if forfeited[1] then skynet.fork(holdings.release, forfeited) end
end

---@param lease string
---@return integer[] # the shards that etcd gives this node, and that it does not hold
local function list_unclaimed(lease)
  local numbers = {}
  for number, owner in pairs(membership.view.owners) do
    if owner == lease and not holdings.held[number] then numbers[#numbers + 1] = number end
  end
  return numbers
end

---Starts to give away a few shards, if this node has more than its share.
---@param lease string
local function give_surplus(lease)
  if is_moving or not plan.is_all_owned(membership.view) then return end
  local count = math.min(plan.to_give(membership.view, lease), is_leaving and HURRIED or GRADUAL)
  local open = holdings.list "open"
  if count == 0 or not open[1] then return end
  is_moving = true
  skynet.fork(function()
    holdings.release({ table.unpack(open, 1, math.min(count, #open)) }, function(numbers)
      change_keys(etcd.delete, numbers, lease)
    end)
    if not is_leaving then skynet.sleep(MOVE_PAUSE_TICKS) end
    is_moving = false
  end)
end

---@return boolean
local function has_heir()
  for lease, member in pairs(membership.view.members) do
    if lease ~= membership.lease and member.weight > 0 then return not membership.trouble() end
  end
  return false
end

---Gives up every shard at once. A hand-over would only wait for commits that cannot be made. Blocks.
---@param lease string
local function abandon(lease)
  local numbers = {}
  for number, owner in pairs(membership.view.owners) do
    if owner == lease then numbers[#numbers + 1] = number end
  end
  if not numbers[1] then return end
  skynet.fork(holdings.release, holdings.list "open")
  change_keys(etcd.delete, numbers, lease)
end

---After a crash and a quick restart, the shards of the old process look owned until its lease runs out.
---@param lease string?
---@return boolean # whether another member has this node's address
local function has_twin(lease)
  for other, member in pairs(membership.view.members) do
    if other ~= lease and member.address == settings.address then return true end
  end
  return false
end

---Blocks.
---@param lease string
local function mend(lease)
  local weight = (is_leaving or lacks_store()) and 0 or settings.weight
  local member = membership.view.members[lease]
  if not member or member.weight ~= weight then
    if not pcall(membership.announce, lease, weight) or not membership.read() then return end
    announced_at = skynet.now()
  end
  if lacks_store() and has_heir() then return abandon(lease) end
  local vacant = plan.to_take(membership.view, lease)
  if vacant[1] and skynet.now() >= announced_at + GATHERING_TICKS then change_keys(etcd.create, vacant, lease) end
  local unclaimed = list_unclaimed(lease)
  if unclaimed[1] and weight == 0 then return change_keys(etcd.delete, unclaimed, lease) end
  -- Each fork marks its shards before the next round can come.
  if unclaimed[1] then return skynet.fork(holdings.claim, unclaimed, are_still_ours) end
  has_joined = has_joined
    or (plan.is_all_owned(membership.view) and not holdings.list("claiming")[1] and not has_twin(lease))
  give_surplus(lease)
end

local function log_trouble()
  local trouble = membership.trouble()
  if trouble then has_joined = false end
  if (trouble ~= nil) == (logged_trouble ~= nil) then return end
  logged_trouble = trouble
  skynet.error("entities: " .. (trouble and "no commands are taken, as " .. trouble or "this node has a lease"))
end

---Blocks for ever.
local function keep_mending()
  while not membership.has_left do
    skynet.sleep(ROUND_TICKS)
    local lease = membership.read() and membership.lease
    log_trouble()
    release_forfeited()
    skynet.yield()
    if lease and not membership.trouble() then mend(lease) end
  end
end

---Blocks for ever.
local function keep_probing_store()
  while true do
    skynet.sleep(PROBE_TICKS)
    holdings.probe_store()
  end
end

function election.start(store_id)
  membership.start(store_id)
  skynet.fork(keep_mending)
  skynet.fork(keep_probing_store)
end

function election.lost() end

function election.trouble()
  local trouble = membership.trouble() or holdings.failure and "the store fails: " .. holdings.failure.reason
  if trouble or has_joined then return trouble end
  return has_twin(membership.lease) and "another node with this entity_address still has a lease"
    or "it is joining the cluster"
end

function election.count_nodes()
  local count = 0
  for _ in pairs(membership.view.members) do count = count + 1 end
  return count
end

function election.leave(quiesce)
  is_leaving = true
  while has_heir() and (next(holdings.held) or not plan.is_all_owned(membership.view)) do skynet.sleep(2) end
  if has_heir() then skynet.sleep(LINGER_TICKS) end
  quiesce()
  while next(holdings.held) do
    holdings.release(holdings.list "open")
    skynet.sleep(1)
  end
  membership.leave()
end

return election
