-- The shards that this node has claimed in the store and opened in its hosts.
local skynet = require "skynet"
local directory = require "skyloom.private.entity.directory"
local log = require "skyloom.private.entity.log"

local CLAIM_PAUSE_TICKS <const> = 25
---A failure is remembered for longer than the pause between claims, so that good reads do not hide refused writes.
local FAILURE_MEMORY_TICKS <const> = 100

---@class skyloom.Holding
---@field phase "claiming"|"open"|"releasing"
---@field epoch integer?

local holdings = {}

---@type table<integer, skyloom.Holding> by shard
holdings.held = {}

---The address of the coordinator's store service.
---@type integer
holdings.store = nil

---Why the store fails, and the ticks at which it first and last did.
---@type { reason: string, since: integer, latest: integer }?
holdings.failure = nil

---@param reason string
---@param asked_at integer
local function note_failure(reason, asked_at)
  local known = holdings.failure or {}
  if reason ~= known.reason then log("entities: the store fails: %s", reason) end
  holdings.failure = { reason = reason, since = known.since or asked_at, latest = skynet.now() }
end

---Gives each host its part of some shards, side by side. Blocks.
---@param numbers integer[]
---@param act fun(host: integer, part: integer[]) blocks; it may raise
---@return string? problem
local function for_each_host(numbers, act)
  local hosts, parts, left, problem = directory.manifest().hosts, {}, 0, nil
  for _, number in ipairs(numbers) do
    local host = hosts[number % #hosts + 1]
    parts[host] = parts[host] or {}
    table.insert(parts[host], number)
  end
  for host, part in pairs(parts) do
    left = left + 1
    skynet.fork(function()
      local ok, failure = pcall(act, host, part)
      problem, left = problem or not ok and tostring(failure) or nil, left - 1
      if left == 0 then skynet.wakeup(parts) end
    end)
  end
  if left > 0 then skynet.wait(parts) end
  return problem
end

---Blocks.
---@param numbers integer[]
---@param are_still_ours fun(numbers: integer[]): boolean blocks
---@return string? problem
local function claim(numbers, are_still_ours)
  local rows, problem = skynet.call(holdings.store, "lua", "epochs", numbers)
  if not rows then return problem end
  -- A node that was frozen before it read the epochs would otherwise take the shards from their rightful owner.
  if not are_still_ours(numbers) then return nil end
  local epochs = {}
  for _, row in ipairs(rows) do epochs[row[1]] = row[2] end
  local is_claimed, refusal = skynet.call(holdings.store, "lua", "claim", epochs)
  if not is_claimed then return refusal end
  return for_each_host(numbers, function(host, part)
    local raised, opening = {}, {}
    for index, number in ipairs(part) do
      opening[index], raised[number] = holdings.held[number], epochs[number] + 1
      opening[index].epoch = raised[number]
    end
    skynet.call(host, "lua", "open", raised)
    for _, holding in ipairs(opening) do holding.phase = "open" end
  end)
end

---Claims and opens shards. Those that it cannot are not held afterwards. Blocks.
---@param numbers integer[] none of which is held
---@param are_still_ours fun(numbers: integer[]): boolean blocks
function holdings.claim(numbers, are_still_ours)
  local claimed = {}
  for _, number in ipairs(numbers) do
    claimed[number] = { phase = "claiming" }
    holdings.held[number] = claimed[number]
  end
  local asked_at = skynet.now()
  local problem = claim(numbers, are_still_ours)
  if problem then
    note_failure(problem, asked_at)
    skynet.sleep(CLAIM_PAUSE_TICKS)
  else
    holdings.failure = nil
  end
  for number, holding in pairs(claimed) do
    if holdings.held[number] == holding and holding.phase == "claiming" then holdings.held[number] = nil end
  end
end

---Finds out whether the store answers, which a node with nothing to commit or claim would not. Blocks.
function holdings.probe_store()
  local asked_at = skynet.now()
  local rows, problem = skynet.call(holdings.store, "lua", "epochs", { 0 })
  if not rows then return note_failure(problem, asked_at) end
  local is_past = holdings.failure and skynet.now() - holdings.failure.latest >= FAILURE_MEMORY_TICKS
  if is_past and not holdings.list("claiming")[1] then holdings.failure = nil end
end

---Closes shards in good order. Blocks.
---@param numbers integer[] that are open
---@param afterwards? fun(numbers: integer[]) may block; they count as held until it returns
function holdings.release(numbers, afterwards)
  for _, number in ipairs(numbers) do holdings.held[number].phase = "releasing" end
  for_each_host(numbers, function(host, part) skynet.call(host, "lua", "close", part) end)
  if afterwards then afterwards(numbers) end
  for _, number in ipairs(numbers) do holdings.held[number] = nil end
end

---A host has dropped a shard.
---@param number integer
---@param epoch integer
function holdings.forget(number, epoch)
  local holding = holdings.held[number]
  if holding and holding.epoch == epoch and holding.phase ~= "releasing" then holdings.held[number] = nil end
end

---@param phase? string by default any
---@return integer[]
function holdings.list(phase)
  local numbers = {}
  for number, holding in pairs(holdings.held) do
    if holding.phase == (phase or holding.phase) then numbers[#numbers + 1] = number end
  end
  table.sort(numbers)
  return numbers
end

---@param order string
function holdings.tell_hosts(order, ...)
  for _, host in ipairs(directory.manifest().hosts) do skynet.send(host, "lua", order, ...) end
end

return holdings
