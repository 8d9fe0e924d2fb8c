-- Where a request goes: to a resident of this host, to the node that owns its shard, or on hold until one does.
local skynet = require "skynet"
local clients = require "skyloom.private.entity.host.clients"
local definitions = require "skyloom.private.entity.definitions"
local fork = require "skyloom.private.entity.host.fork"
local intake = require "skyloom.private.entity.host.intake"
local journal = require "skyloom.private.entity.host.journal"
local names = require "skyloom.private.entity.names"
local queue = require "skyloom.private.entity.host.queue"
local requests = require "skyloom.private.entity.host.requests"
local residents = require "skyloom.private.entity.host.residents"
local shards = require "skyloom.private.entity.host.shards"
local watch_for_deadlock = require "skyloom.private.entity.host.deadlock"

local by_key, now, prefetch = shards.residents, skynet.now, require("skyloom.private.host").prefetch

local MAX_HELD <const> = 4096
local RETRY_TICKS <const> = 5
---So that the owner's account of a missed deadline comes before the sender's.
local FORWARDING_GRACE_TICKS <const> = 20
local MAX_HOPS <const> = 3

---@class skyloom.ShardRoute
---@field node string
---@field hosts integer

local router = {}

---The other nodes' shards.
---@type table<integer, skyloom.ShardRoute>
router.routes = {}

---Why this node serves nothing, if the coordinator has said.
---@type string?
router.trouble = nil

---@type table<integer, skyloom.RequestQueue> by shard
local held = {}
local is_retry_due = false

---- Holding ----

---@param request skyloom.Request
---@return string
local function obstacle(request)
  local loss = shards.losses[names.shard(request.key)]
  return router.trouble or request.reason or "its shard has no owner" .. (loss and ": " .. loss or "")
end

local function retry_when_due()
  is_retry_due = false
  router.retry_held()
end

---@param request skyloom.Request
---@param reason? string
local function hold(request, reason)
  local number = names.shard(request.key)
  local line = held[number] or queue.new()
  request.stage, request.obstacle, request.reason = "held", obstacle, reason or request.reason
  if line.count >= MAX_HELD then
    local problem = ("%d messages already wait for its shard, as %s"):format(MAX_HELD, obstacle(request))
    return requests.finish(request, false, problem, request.may_have_run and "unknown" or "busy")
  end
  held[number] = line
  queue.push(line, request)
  requests.watch(request)
  if is_retry_due then return end
  is_retry_due = true
  skynet.timeout(RETRY_TICKS, retry_when_due)
end
requests.retry = hold

---- To another node ----

---@param request skyloom.Request
---@param route skyloom.ShardRoute
---@param number integer
local function forward(request, route, number)
  local cluster, host = require "skynet.cluster", names.host(number % route.hosts + 1)
  if not request.respond then
    local hops = (request.hops or 0) + 1
    if hops > MAX_HOPS then return requests.finish(request, false, "its shard keeps moving", "failed") end
    cluster.send(route.node, host, "post", request.key, request.method, request.arguments, request.generation, hops)
    return requests.finish(request, true, "")
  end
  local ticks = math.max(1, requests.due(request) - now() - 1)
  local options = {
    op = request.op, ticks = request.ticks, ticks_left = ticks, chain = request.chain, generation = request.generation,
    sequence = request.sequence, answered = request.answered, source = request.source, serial = request.serial,
    may_have_run = request.may_have_run,
  }
  requests.unwatch(request)
  local was_answered, ok, payload, code = pcall(cluster.call_within, (ticks + FORWARDING_GRACE_TICKS) * 10, route.node,
    host, "forwarded", request.key, request.method, request.arguments, options)
  if not was_answered then
    payload = tostring(ok):match "cluster node .*" or ("its owner, %s, failed: %s"):format(route.node, ok)
    code = (payload:find "cannot be reached" or payload:find "invalid address") and "moved" or "unknown"
    if payload:find "timeout: no reply" then
      payload, code = ("timeout: %s has not answered; it may have taken effect"):format(route.node), "timeout"
    end
    ok = false
  end
  if code == "moved" or code == "unknown" then return requests.give_up(request, code, payload) end
  requests.finish(request, ok, payload, code)
end

---- To a resident ----

---@param request skyloom.Request
---@param shard skyloom.Shard
---@param definition skyloom.Definition
local function admit(request, shard, definition)
  local resident = shard.residents[request.key]
  if request.method == "@awaited" then
    return requests.finish(request, true, skynet.packstring(resident and resident.turn and resident.turn.awaited))
  end
  resident = resident or residents.new(shard, request.key, definition)
  resident.used = now()
  local refusal
  if not request.respond then
    requests.unwatch(request)
    refusal = intake.offer(resident, request)
    if refusal and request.generation then clients.report_dropped(resident, request, refusal) end
  elseif request.sort == "event" then
    local event = { key = request.key, method = request.method, arguments = request.arguments, sort = "event" }
    refusal = intake.offer(resident, event)
    if not refusal then requests.finish(request, true, "") end
  else
    if request.chain and resident.is_busy then watch_for_deadlock(request) end
    requests.watch(request)
    refusal = intake.offer(resident, request)
  end
  if refusal then requests.finish(request, false, refusal, "busy") end
end

---@param request skyloom.Request
---@param number integer its shard
---@param definition skyloom.Definition
---@return boolean placed
local function place(request, number, definition)
  local shard, route = shards.open[number], router.routes[number]
  if shard then
    local is_taken = shard.phase == "open" or (shard.phase == "draining" and request.chain ~= nil)
    if not is_taken or now() > shards.lease_until then return false end
    admit(request, shard, definition)
  elseif route and not request.is_forwarded then
    request.stage = nil
    fork(forward, request, route, number)
  else
    return false
  end
  return true
end

---@param request skyloom.Request
function router.route(request)
  local key = request.key
  local number, definition = names.shard(key), definitions.by_kind[key:match "^[%w_]+"]
  if not definition then return requests.finish(request, false, "this node does not know that kind", "failed") end
  request.sort = definition.sorts[request.method]
  if request.ticks_left then request.due = now() + request.ticks_left + 1 end
  if not held[number] or request.chain or request.is_forwarded then
    if place(request, number, definition) then return end
  end
  if request.is_forwarded then
    return requests.finish(request, false, router.trouble or "its shard is being handed over", "moved")
  end
  hold(request)
end

---Tries again all that is on hold, in order.
function router.retry_held()
  local lines = held
  held = {}
  for _, line in pairs(lines) do
    for request in queue.pop, line do router.route(request) end
  end
end

---- The short way, for a request that has just come ----

---@param key string
---@return skyloom.Resident? # if nothing keeps it from serving a request at once; it then counts as used
local function find_free(key)
  local resident = by_key[key]
  if not resident or resident.is_busy or not resident.self then return nil end
  if (resident.unit or resident.flying) and journal.is_full(resident) then return nil end
  local shard, tick = resident.shard, now()
  if shard.phase ~= "open" or held[shard.number] or tick > shards.lease_until then return nil end
  resident.used = tick
  return resident
end

---Blocks if its handler does.
---@param request skyloom.Request from a caller on this node
function router.call(request)
  if request.method == "@awaited" then return router.route(request) end
  prefetch(by_key[request.key])
  local resident = find_free(request.key)
  if not resident then return router.route(request) end
  request.sort = resident.definition.sorts[request.method]
  -- An event's caller is answered before it runs.
  if request.sort == "event" then return router.route(request) end
  requests.watch(request)
  residents.work(resident, request)
end

---The request of an event that has run, to use again. It would be most of an event's garbage.
---@type skyloom.Request?
local spare

---Takes an event that nobody waits for. Blocks if its handler does.
---@param key string
---@param method string
---@param arguments string
---@param generation integer?
---@param hops integer?
function router.post(key, method, arguments, generation, hops)
  local resident = find_free(key)
  if not resident then
    return router.route { key = key, method = method, arguments = arguments, generation = generation, hops = hops }
  end
  local request = spare or {}
  spare = nil
  request.key = key
  request.method = method
  request.arguments = arguments
  request.generation = generation
  request.hops = hops
  request.sort = resident.definition.sorts[method]
  request.is_done = false
  residents.work(resident, request)
  -- One with a deadline has been put on hold.
  if not request.due then spare = request end
end

return router
