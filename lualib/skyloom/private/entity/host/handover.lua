-- A host taking up shards, and giving them away.
local skynet = require "skynet"
local cache = require "skyloom.private.entity.host.cache"
local directory = require "skyloom.private.entity.directory"
local host = require "skyloom.private.host"
local log = require "skyloom.private.entity.log"
local metrics = require "skyloom.private.metrics"
local outbox = require "skyloom.private.entity.host.outbox"
local residents = require "skyloom.private.entity.host.residents"
local router = require "skyloom.private.entity.host.router"
local shards = require "skyloom.private.entity.host.shards"
local timers = require "skyloom.private.entity.host.timers"

local DRAIN_TICKS <const>, CLOSE_TICKS <const> = 200, 500
local WAKE_PAGE <const> = 1000

local handover = {}
local count_shards = metrics.gauge "skyloom_entity_shards"

---Wakes the entities whose scheduled commands are soon due. Blocks.
---@param among table<integer, any> shards, by number
---@return boolean # whether there were none
local function wake_due(among)
  local numbers, horizon, after = {}, timers.clock() + 15 * residents.WAKE_TICKS, { "", 0, 0 }
  for number in pairs(among) do numbers[#numbers + 1] = number end
  while numbers[1] do
    local ok, rows = pcall(shards.read, "due", numbers, horizon, after, WAKE_PAGE)
    if not ok then
      log("entities: scheduled commands may be late: %s", rows)
      return false
    end
    for _, row in ipairs(rows) do
      local key, shard = row[1], shards.open[row[2]]
      if shard and not (shard.residents[key] or {}).self then
        router.route { key = key, method = "@due", arguments = "" }
      end
      after = row
    end
    if #rows < WAKE_PAGE then break end
  end
  return after[1] == ""
end

---Asking every few seconds would make a virtual day slow. A test's store starts empty and has no other node, so its
---host knows which of those looks could find anything.
local function wake_when_expected()
  local period, planned = residents.WAKE_TICKS, {}
  function timers.expect(wake_at)
    local now = skynet.now()
    local round = math.max(now // period + 1, (now + (wake_at - timers.clock()) // 10) // period)
    if planned[round] then return end
    planned[round] = true
    skynet.timeout(round * period - now, function()
      planned[round] = nil
      if not wake_due(shards.open) then timers.expect(0) end
    end)
  end
end

---Blocks for ever, unless time is virtual.
function handover.keep_waking()
  if host.is_time_virtual then return wake_when_expected() end
  while true do
    skynet.sleep(residents.WAKE_TICKS)
    wake_due(shards.open)
  end
end

---Blocks, and raises if the store fails.
---@param epochs table<integer, integer> by shard; they have just been claimed
function handover.open(epochs)
  local opened = {}
  for number, epoch in pairs(epochs) do opened[number] = shards.new(number, epoch) end
  if cache.is_on then cache.fence(epochs) end
  outbox.resume(opened)
  for number, shard in pairs(opened) do
    if not shards.open[number] then count_shards(1) end
    shards.open[number], shards.losses[number] = shard, nil
  end
  router.retry_held()
  skynet.fork(wake_due, opened)
end

---@param shard skyloom.Shard
---@param reason string
local function drop(shard, reason)
  if shard.phase == "closed" then return end
  if shards.open[shard.number] then count_shards(-1) end
  shard.phase, shards.open[shard.number] = "closed", nil
  for _, resident in pairs(shard.residents) do residents.discard(resident, reason) end
end

function shards.lose(shard, reason)
  shards.losses[shard.number] = reason
  drop(shard, reason)
  skynet.send(directory.manifest().coordinator, "lua", "lost", shard.number, shard.epoch, reason)
end

---Blocks.
---@param ticks integer at most
---@param leaving skyloom.Shard[]
---@param is_in_the_way fun(resident: skyloom.Resident): boolean
local function wait_for(ticks, leaving, is_in_the_way)
  local deadline = skynet.now() + ticks
  local function is_clear(shard)
    for _, resident in pairs(shard.residents) do
      if is_in_the_way(resident) then return false end
    end
    return true
  end
  for _, shard in ipairs(leaving) do
    while not is_clear(shard) and skynet.now() < deadline do skynet.sleep(1) end
  end
end

---Finishes what is queued, runs the hooks, and stores everything. New requests are held meanwhile. Blocks.
---@param numbers integer[]
function handover.close(numbers)
  local leaving = {}
  for _, number in ipairs(numbers) do leaving[#leaving + 1] = shards.open[number] end
  for _, shard in ipairs(leaving) do shard.phase = "draining" end
  wait_for(DRAIN_TICKS, leaving, function(resident) return resident.is_busy end)
  for _, shard in ipairs(leaving) do
    if shard.phase == "draining" then shard.phase = "closing" end
    for _, resident in pairs(shard.residents) do residents.retire(resident) end
  end
  wait_for(CLOSE_TICKS, leaving, function() return true end)
  for _, shard in ipairs(leaving) do drop(shard, "its shard was handed over before it had finished") end
end

return handover
