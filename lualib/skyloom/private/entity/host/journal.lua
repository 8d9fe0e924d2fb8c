-- Group commit. What a host's entities write while one transaction is under way goes into the next.
--
-- An entity need not wait for its commit to handle its next message. But whatever it says, replies and pushes alike,
-- waits behind every write that came before.
local skynet = require "skynet"
local log = require "skyloom.private.entity.log"
local metrics = require "skyloom.private.metrics"
local requests = require "skyloom.private.entity.host.requests"
local shards = require "skyloom.private.entity.host.shards"

---A transaction takes no further entity past this, which keeps it within MySQL's default packet.
local FULL_BATCH_BYTES <const> = 2 << 20
---An entity waits for its commit past either of these.
local FULL_UNIT_BYTES <const>, FULL_UNIT_EFFECTS <const> = 512 << 10, 256
local ROW_BYTES <const> = 256
local EFFECT_WIDTH <const> = 5
local NONE <const> = {}

---What one entity has for one transaction.
---@class skyloom.Unit
---@field [integer] any its effects, each a function and four arguments
---@field resident skyloom.Resident
---@field has_row boolean its state or its books have changed
---@field operations any[]? rows, flat
---@field letters skyloom.Letter[]?
---@field bytes integer
---@field effect_count integer
---@field is_lost boolean?

---A row that nobody waits for.
---@class skyloom.Extra
---@field [integer] any its values
---@field table "soft"|"delivered"
---@field shard skyloom.Shard
---@field bytes integer
---@field on_failure fun(row: skyloom.Extra)?

---The rows of one transaction, flat, as `store.commit` takes them.
---@class skyloom.Batch
---@field epochs table<integer, integer> by shard
---@field entities any[]
---@field operations any[]
---@field letters any[]
---@field soft any[]
---@field delivered any[]

local journal = {}

local count_commits = metrics.counter "skyloom_entity_commits_total ok"
local count_failed_commits = metrics.counter "skyloom_entity_commits_total failed"
local count_commit_us = metrics.counter "skyloom_entity_commit_seconds_total"

---Set by the residents: forgets an entity whose writes have failed.
---@type fun(resident: skyloom.Resident, reason: string)
journal.discard = nil

---@type skyloom.Unit[]
local units = {}
---@type skyloom.Extra[]
local extras = {}
local is_committing = false

---@param rows any[]
---@param more any[]
local function append(rows, more)
  local count = #rows
  for at = 1, #more do rows[count + at] = more[at] end
end

---@param batch skyloom.Batch
---@param unit skyloom.Unit
---@return integer bytes
local function add_unit(batch, unit)
  local resident, bytes = unit.resident, unit.bytes
  local shard, definition = resident.shard, resident.definition
  resident.unit, resident.flying, batch.epochs[shard.number] = false, unit, shard.epoch
  if unit.has_row then
    local books = skynet.packstring(resident.books)
    local rows, at = batch.entities, #batch.entities
    rows[at + 1], rows[at + 2], rows[at + 3], rows[at + 4] = resident.key, shard.number, shard.epoch, definition.version
    rows[at + 5], rows[at + 6], rows[at + 7] = definition.shape, resident.saved, books
    rows[at + 8] = resident.books.wake_at or false
    bytes = bytes + #resident.saved + #books
  end
  if unit.operations then append(batch.operations, unit.operations) end
  -- Only now, since a receiver counts on serials being committed in order.
  for _, letter in ipairs(unit.letters or NONE) do
    letter.serial = shards.stamp(shard)
    append(batch.letters, { shard.number, letter.serial, letter.key, letter.method, letter.arguments })
  end
  return bytes + ROW_BYTES
end

---@return skyloom.Batch
---@return skyloom.Unit[]
---@return skyloom.Extra[]
local function take_batch()
  local batch = { epochs = {}, entities = {}, operations = {}, letters = {}, soft = {}, delivered = {} }
  local taken, taken_extras, bytes, waiting, waiting_extras = {}, {}, 0, units, extras
  units, extras = {}, {}
  for _, extra in ipairs(waiting_extras) do
    if bytes >= FULL_BATCH_BYTES // 2 then
      extras[#extras + 1] = extra
    elseif extra.shard.phase ~= "closed" then
      append(batch[extra.table], extra)
      batch.epochs[extra.shard.number], bytes = extra.shard.epoch, bytes + extra.bytes + ROW_BYTES
      taken_extras[#taken_extras + 1] = extra
    end
  end
  for _, unit in ipairs(waiting) do
    if bytes >= FULL_BATCH_BYTES then
      units[#units + 1] = unit
    elseif not unit.is_lost then
      taken[#taken + 1], bytes = unit, bytes + add_unit(batch, unit)
    end
  end
  return batch, taken, taken_extras
end

---Drops what a unit would have caused, and tells those who wait for it.
---@param unit skyloom.Unit
---@param tell fun(request: skyloom.Request)
local function lose(unit, tell)
  local shard = unit.resident.shard
  unit.is_lost, shard.letters = true, shard.letters - #(unit.letters or NONE)
  for at = 1, unit.effect_count * EFFECT_WIDTH, EFFECT_WIDTH do
    if unit[at] == requests.finish then tell(unit[at + 1]) end
    if unit[at] == skynet.wakeup then skynet.wakeup(unit[at + 1]) end
  end
end

---Gives up the writes of an entity that are not yet on their way.
---@param resident skyloom.Resident
---@param reason string
function journal.abandon(resident, reason)
  local unit = resident.unit
  resident.unit = false
  if unit then lose(unit, function(request) requests.give_up(request, "failed", reason) end) end
end

---@param unit skyloom.Unit
local function release(unit)
  for at = 1, unit.effect_count * EFFECT_WIDTH, EFFECT_WIDTH do
    unit[at](unit[at + 1], unit[at + 2], unit[at + 3], unit[at + 4])
  end
end

---@param batch skyloom.Batch
---@param numbers table<integer, any>
---@param reason string
local function lose_shards(batch, numbers, reason)
  for number in pairs(numbers) do
    local shard = shards.open[number]
    if shard and shard.epoch == batch.epochs[number] then shards.lose(shard, reason) end
  end
end

---Moves all that a later unit has to an earlier one.
---@param unit skyloom.Unit
---@param later skyloom.Unit
local function merge(unit, later)
  unit.has_row, unit.bytes, later.is_lost = unit.has_row or later.has_row, unit.bytes + later.bytes, true
  for _, rows in ipairs { "operations", "letters" } do
    unit[rows] = unit[rows] or later[rows] and {}
    if later[rows] then append(unit[rows], later[rows]) end
  end
  table.move(later, 1, later.effect_count * EFFECT_WIDTH, unit.effect_count * EFFECT_WIDTH + 1, unit)
  unit.effect_count = unit.effect_count + later.effect_count
end

---Drops the shards that have a newer owner, and puts the rest back for another try.
---@param batch skyloom.Batch
---@param taken skyloom.Unit[]
---@param stale table<integer, true>
local function settle_stale(batch, taken, stale)
  local reason = "its shard has been claimed again"
  local again = {}
  for _, unit in ipairs(taken) do
    local resident, later = unit.resident, unit.resident.unit
    if stale[resident.shard.number] or resident.is_discarded then
      lose(unit, function(request) requests.give_up(request, "failed", reason) end)
    else
      again[#again + 1], resident.unit = unit, unit
      if later then merge(unit, later) end
    end
  end
  units = table.move(units, 1, #units, #again + 1, again)
  lose_shards(batch, stale, reason)
end

---Blocks.
local function commit()
  local batch, taken, taken_extras = take_batch()
  if not next(batch.epochs) then return end
  local began = skynet.hpc()
  local _, outcome, detail = pcall(skynet.call, shards.store, "lua", "commit", batch)
  count_commit_us((skynet.hpc() - began) // 1000)
  if outcome == "done" then count_commits(1) else count_failed_commits(1) end
  for _, unit in ipairs(taken) do unit.resident.flying = false end
  if outcome == "done" then
    for _, unit in ipairs(taken) do release(unit) end
  elseif outcome == "stale" then
    extras = table.move(extras, 1, #extras, #taken_extras + 1, taken_extras)
    settle_stale(batch, taken, detail)
  elseif outcome == "failed" then
    local reason = "the store refused the commit: " .. detail
    log("entities: %s", reason)
    for _, unit in ipairs(taken) do
      lose(unit, function(request) requests.finish(request, false, reason, "failed") end)
      journal.discard(unit.resident, reason)
    end
    for _, extra in ipairs(taken_extras) do
      if extra.on_failure then extra.on_failure(extra) end
    end
  else
    local code = outcome == "unreachable" and "failed" or "unknown"
    local reason = (code == "failed" and "the store cannot be reached: " or "the store did not confirm the commit: ")
      .. tostring(detail or outcome)
    for _, unit in ipairs(taken) do lose(unit, function(request) requests.give_up(request, code, reason) end) end
    lose_shards(batch, batch.epochs, reason)
  end
end

local function commit_all()
  while units[1] or extras[1] do commit() end
  is_committing = false
end

---After the messages that are already in the mailbox, so that they share the transaction.
local function commit_soon()
  if is_committing then return end
  is_committing = true
  skynet.timeout(0, commit_all)
end

---The entity's part of the next transaction, which checks its shard's epoch even if it has nothing to write.
---@param resident skyloom.Resident
---@return skyloom.Unit
function journal.unit(resident)
  local unit = resident.unit
  if unit then return unit end
  -- With room for one effect, since most have just a reply.
  unit = { false, false, false, false, false, resident = resident, has_row = false, bytes = 0, effect_count = 0 }
  resident.unit, units[#units + 1] = unit, unit
  commit_soon()
  return unit
end

---It is committed no later than a unit that is made after it, unless there are many.
---@param row skyloom.Extra
function journal.add_extra(row)
  extras[#extras + 1] = row
  commit_soon()
end

---Runs `effect` once all that the entity has written is committed, which may be now, or never.
---@param resident skyloom.Resident
---@param effect function must not block or raise
function journal.after(resident, effect, a, b, c, d)
  local unit = resident.unit or resident.flying
  if not unit then return effect(a, b, c, d) end
  local at = unit.effect_count * EFFECT_WIDTH
  unit[at + 1], unit[at + 2], unit[at + 3], unit[at + 4], unit[at + 5] = effect, a, b, c, d
  unit.effect_count = unit.effect_count + 1
end

---Blocks until all that the entity has written is committed, and tells whether it is still in use.
---@param resident skyloom.Resident
---@return boolean
function journal.await(resident)
  if resident.unit or resident.flying then
    local token = {}
    journal.after(resident, skynet.wakeup, token)
    skynet.wait(token)
  end
  return not resident.is_discarded
end

---@param resident skyloom.Resident
---@return boolean
function journal.is_full(resident)
  local unit = resident.unit or resident.flying
  return unit and (unit.bytes >= FULL_UNIT_BYTES or unit.effect_count >= FULL_UNIT_EFFECTS)
end

---@return boolean # whether no soft row or delivery waits to be written
function journal.has_no_extras()
  return not extras[1]
end

return journal
