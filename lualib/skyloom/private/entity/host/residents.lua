-- The entities in a host's memory: waking them, giving each one message at a time, and putting them away.
local skynet = require "skynet"
local agenda = require "skyloom.private.time.agenda"
local clients = require "skyloom.private.entity.host.clients"
local intake = require "skyloom.private.entity.host.intake"
local journal = require "skyloom.private.entity.host.journal"
local loading = require "skyloom.private.entity.host.loading"
local log = require "skyloom.private.entity.log"
local metrics = require "skyloom.private.metrics"
local names = require "skyloom.private.entity.names"
local new_self = require "skyloom.private.entity.host.self"
local queue = require "skyloom.private.entity.host.queue"
local refs = require "skyloom.private.entity.refs"
local requests = require "skyloom.private.entity.host.requests"
local serving = require "skyloom.private.entity.host.serving"
local shards = require "skyloom.private.entity.host.shards"
local soft = require "skyloom.private.entity.host.soft"
local timers = require "skyloom.private.entity.host.timers"
local turns = require "skyloom.private.entity.host.turns"

local FAILURES_TO_RESTART <const> = 10
local LONGEST_BACK_OFF_TICKS <const> = 200
---After so many messages in a row an entity lets the host's others have their turn.
local BURST <const> = 64
local LEASE_WAIT_TICKS <const> = 10

---@class skyloom.Setbacks
---@field failures integer in a row, since its last restart
---@field restarts integer
---@field last_failure string?

---Most residents need only a few of these. Up to 16 fields take half the memory that more do.
---@class skyloom.Resident
---@field key string
---@field shard skyloom.Shard
---@field definition skyloom.Definition
---@field queue skyloom.RequestQueue|false false unless it is busy
---@field urgent skyloom.RequestQueue? the system messages
---@field is_busy boolean a coroutine is working for it
---@field is_retiring boolean? it is to be put away
---@field is_discarded string|false why it has been forgotten; a later message gets a new resident
---@field used integer the tick of its last message from outside
---@field idle_due integer?
---@field setbacks skyloom.Setbacks? since it last handled a message well
---@field self skyloom.Entity|false false unless it is loaded
---@field saved string its state, as the last command left it
---@field books skyloom.Books
---@field is_unchecked boolean? an event has run since the state was last compared with `saved`
---@field request skyloom.Request|false the one in hand
---@field turn skyloom.Turn|false
---@field unit skyloom.Unit|false for the next transaction
---@field flying skyloom.Unit|false in the one under way
---@field recent skyloom.RecentOperations?
---@field pushes skyloom.PushStream? if it has had a client
---@field watch skyloom.GatewayWatch? while it has a client
---@field subscriptions table<string, table>?
---@field timers table<skyloom.EntityTimer, true>?
---@field timer_count integer?
---@field alarm { resident: skyloom.Resident, due: integer }?
---@field soft_stored string|false what the store has
---@field soft_cached string?
---@field store_due boolean?
---@field cache_due boolean?
local Resident = {}

local residents = { count = 0 }
local count_entities = metrics.gauge "skyloom_entities"

local by_key = shards.residents

---The store is asked this often for the entities whose scheduled commands come due before the next time.
residents.WAKE_TICKS = 500

---- Leaving memory ----

---@param resident skyloom.Resident
local function end_stay(resident)
  timers.stop_all(resident)
  for _, subscription in pairs(resident.subscriptions or {}) do subscription:cancel() end
  resident.subscriptions, resident.recent, resident.self = nil, nil, false
end

---@param resident skyloom.Resident
---@param act fun(request: skyloom.Request)
local function empty_queues(resident, act)
  for request in queue.pop, resident.queue do act(request) end
  for request in queue.pop, resident.urgent do act(request) end
end

---@param resident skyloom.Resident
---@param reason string
local function turn_away(resident, reason)
  empty_queues(resident, function(request)
    if not request.is_own then requests.give_up(request, "moved", reason) end
    request.is_done = request.is_done or request.is_own
  end)
end

---The lease may yet be renewed with the entity still in memory, and nobody would send its timers' messages again.
---@param resident skyloom.Resident
local function put_off_for_lease(resident)
  local own = {}
  empty_queues(resident, function(request)
    if not request.is_own then return requests.give_up(request, "moved", "this node's lease may have run out") end
    own[#own + 1] = request
  end)
  if not own[1] then return end
  skynet.timeout(LEASE_WAIT_TICKS, function()
    if resident.is_discarded then return end
    for _, request in ipairs(own) do queue.push(intake.stir(resident), request) end
  end)
end

---Forgets an entity at once, with whatever it has not yet sent to the store. No hook runs.
---@param resident skyloom.Resident
---@param reason string
function residents.discard(resident, reason)
  if resident.is_discarded then return end
  resident.is_discarded, resident.shard.residents[resident.key], residents.count = reason, nil, residents.count - 1
  by_key[resident.key] = nil
  count_entities(-1)
  agenda.cancel(resident.idle_due, resident)
  end_stay(resident)
  journal.abandon(resident, reason)
  turn_away(resident, reason)
end
journal.discard = residents.discard

---Blocks until all is stored.
---@param resident skyloom.Resident
local function put_away(resident)
  resident.is_retiring = nil
  if not resident.self then return end
  turns.check_state(resident)
  serving.hook(resident, "on_deactivate")
  if not journal.await(resident) then return end
  clients.put_away(resident)
  local has_soft = soft.store(resident)
  end_stay(resident)
  if has_soft then journal.unit(resident) end
  while journal.await(resident) and has_soft and not journal.has_no_extras() do journal.unit(resident) end
end

---- Waking ----

---Blocks.
---@param resident skyloom.Resident
local function back_off(resident)
  local restarts = (resident.setbacks and resident.setbacks.restarts or 0) + 1
  resident.setbacks = { failures = 0, restarts = restarts }
  skynet.sleep(math.min(1 << math.min(restarts, 8), LONGEST_BACK_OFF_TICKS))
end

---Blocks.
---@param resident skyloom.Resident
---@param first skyloom.Request
local function wake(resident, first)
  local ok, state, soft_state = pcall(loading.load, resident)
  local problem = state --[[@as any]]
  if resident.is_discarded then return end
  if ok then
    resident.self = new_self(resident, state, soft_state)
    clients.wake(resident)
    timers.arm(resident)
    ok, problem = serving.hook(resident, "on_activate", first.chain)
    if ok or not journal.await(resident) then return end
    end_stay(resident)
  end
  local reason = "it cannot be woken: " .. tostring(problem):match "[^\n]*"
  if reason:find "the store cannot be read" then
    turn_away(resident, reason)
  else
    empty_queues(resident, function(request) requests.finish(request, false, reason, "failed") end)
  end
  back_off(resident)
end

---- Working ----

---Blocks.
---@param resident skyloom.Resident
---@param setbacks skyloom.Setbacks
local function restart(resident, setbacks)
  log("%s has failed %d times in a row, and is restarted: %s", names.label(resident.key), setbacks.failures,
    setbacks.last_failure)
  local stays = resident.timers or resident.subscriptions or resident.books.wake_at
  put_away(resident)
  back_off(resident)
  if stays then intake.add_own(resident, "@due") end
end

---Blocks if the handler does.
---@param resident skyloom.Resident
---@param request skyloom.Request
local function serve(resident, request)
  resident.request = request
  serving.serve(resident, request)
  resident.request = false
  local setbacks = resident.setbacks
  if setbacks and setbacks.failures >= FAILURES_TO_RESTART and not resident.is_discarded then
    restart(resident, setbacks)
  end
end

---Does the next thing that the entity needs, and tells whether there was one. Blocks.
---@param resident skyloom.Resident
---@return boolean
local function step(resident)
  if resident.is_discarded then return false end
  if resident.is_retiring then
    put_away(resident)
    return true
  end
  local line = queue.peek(resident.urgent) and resident.urgent or resident.queue
  local request = queue.peek(line)
  if not request then return false end
  if resident.shard.phase == "closing" then
    turn_away(resident, "its shard is being handed over")
  elseif skynet.now() > shards.lease_until then
    put_off_for_lease(resident)
  elseif not resident.self then
    wake(resident, request)
  elseif journal.is_full(resident) then
    journal.await(resident)
  else
    queue.pop(line)
    serve(resident, request)
  end
  return true
end

---Runs when the entity's coroutine ends. If it is still busy, the monitor or the limit on blocking has ended that.
function Resident:__close(problem)
  if not self.is_busy then return end
  local reason = "its handler was ended" .. (problem and ": " .. tostring(problem) or "")
  if self.turn then refs.turns[self.turn.task] = nil end
  self.is_busy, self.turn = false, false
  if self.request then requests.finish(self.request, false, reason .. ", so it did not take effect", "failed") end
  residents.discard(self, reason)
end

---Serves an entity until its queues are empty. Blocks.
---@param resident skyloom.Resident
---@param first? skyloom.Request which passes the queue, if the entity is loaded and not busy
function residents.work(resident, first)
  local _ <close> = resident
  resident.is_busy = true
  if first then serve(resident, first) end
  local steps = 0
  while resident.queue and step(resident) do
    steps = steps + 1
    if steps % BURST == 0 then skynet.yield() end
  end
  resident.is_busy = false
  if resident.queue then resident.queue, resident.urgent = false, nil end
  if resident.self or resident.setbacks and resident.setbacks.restarts > 0 then return end
  residents.discard(resident, "it was put away")
end
intake.work = residents.work

---@param resident skyloom.Resident
function residents.retire(resident)
  resident.is_retiring, resident.setbacks = true, nil
  intake.stir(resident)
end

---@param resident skyloom.Resident
local function check_idle(resident)
  if resident.is_discarded then return end
  local now, idle_ticks = skynet.now(), resident.definition.idle_ticks
  local alarm = resident.alarm
  local is_needed = resident.is_busy or (alarm and alarm.due < now + 2 * residents.WAKE_TICKS)
  if now >= resident.used + idle_ticks and not is_needed then residents.retire(resident) end
  -- Rounded, so that many entities share a timer.
  local due = math.max(resident.used + idle_ticks, now + math.min(idle_ticks, 100))
  resident.idle_due = idle_ticks > 1000 and due + -due % 10 or due
  agenda.add(resident.idle_due, resident, check_idle)
end

---@param shard skyloom.Shard
---@param key string
---@param definition skyloom.Definition
---@return skyloom.Resident
function residents.new(shard, key, definition)
  local resident = setmetatable({
    key = key, shard = shard, definition = definition, queue = false, is_busy = false, used = skynet.now(),
    self = false, turn = false, unit = false, flying = false, request = false, is_discarded = false,
  }, Resident)
  shard.residents[key], by_key[key], residents.count = resident, resident, residents.count + 1
  count_entities(1)
  check_idle(resident)
  return resident
end

return residents
