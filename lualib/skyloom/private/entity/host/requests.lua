-- A request, from when a host takes it until its one answer.
local skynet = require "skynet"
local agenda = require "skyloom.private.time.agenda"
local log = require "skyloom.private.entity.log"
local metrics = require "skyloom.private.metrics"
local names = require "skyloom.private.entity.names"
local shards = require "skyloom.private.entity.host.shards"

local DEFAULT_TICKS <const> = 1000

---@class skyloom.Request: skyloom.RequestOptions
---@field key string
---@field method string one that starts with "@" is the runtime's own
---@field arguments string
---@field sort skyloom.MethodSort?
---@field respond function? what `skynet.response` gave, if somebody waits
---@field is_forwarded boolean? another node has sent it, and will try again if it must
---@field ticks_left integer? of its time limit, when it was forwarded
---@field due integer? the tick of its deadline
---@field stage "held"|"queued"|"running"|"storing"|false|nil
---@field obstacle (fun(request: skyloom.Request): string)? says what it is waiting for
---@field reason string? why it was last put on hold
---@field is_own boolean? the runtime has made it, and it ends with its resident
---@field may_have_run boolean?
---@field is_done boolean?

local requests = {}

---@type table<string, fun(amount: integer)> by outcome
local count_calls = {}
for _, outcome in ipairs { "ok", "refused", "busy", "timeout", "failed" } do
  count_calls[outcome] = metrics.counter("skyloom_entity_calls_total " .. outcome)
end

---How many callers wait.
requests.unanswered = 0

---Set by the router: takes a request that may be tried again.
---@type fun(request: skyloom.Request, reason: string)
requests.retry = nil

---@param request skyloom.Request
---@param ok boolean
---@param payload string the packed results, or why it failed
---@param code? skyloom.FailureCode
function requests.finish(request, ok, payload, code)
  if request.is_done then return end
  request.is_done = true
  agenda.cancel(request.due, request)
  if request.may_have_run and (code == "failed" or code == "busy") then
    payload, code = payload .. "; but an earlier try may have taken effect", "unknown"
  end
  local respond = request.respond
  if respond then
    requests.unanswered = requests.unanswered - 1
    -- The node that forwarded it counts it, once, however often it tries.
    if not request.is_forwarded then (count_calls[ok and "ok" or code] or count_calls.failed)(1) end
    respond(true, ok, payload, code)
  elseif not ok and code ~= "replaced" then
    log("%s: %s: %s", names.label(request.key), request.method, payload)
  end
end

---@param key string
---@param method string
---@param arguments string
---@param options? table which becomes the request
---@return skyloom.Request # which answers the call in hand
function requests.take_call(key, method, arguments, options)
  local request = options or { key = key, method = method, arguments = arguments, stage = false, is_done = false }
  request.key, request.method, request.arguments, request.respond = key, method, arguments, skynet.response()
  requests.unanswered = requests.unanswered + 1
  return request
end

---@param request skyloom.Request
---@return string
local function describe_wait(request)
  local resident = shards.residents[request.key]
  local turn = resident and resident.turn
  local awaited = turn and turn.awaited and ", which waits for " .. names.label(turn.awaited) or ""
  if request.stage == "storing" then return "its commit has not finished, and may yet" end
  if request.stage == "running" then
    local fate = request.serial and "it may yet take effect"
      or request.may_have_run and "an earlier try may have taken effect; this one is undone" or "it is undone"
    return ("%s, as the entity is still in its handler%s"):format(fate, awaited)
  end
  local verdict = request.may_have_run and "it may have taken effect, and waits as " or "it has not run, as "
  if request.stage == "held" then return verdict .. request.obstacle(request) end
  if turn then return ("%sthe entity is busy with %s%s"):format(verdict, turn.request.method, awaited) end
  return verdict .. "the entity is being loaded or stored"
end

---@param request skyloom.Request
local function expire(request)
  if request.is_done then return end
  local callers = request.chain and "; called by " .. names.chain(request.chain) or ""
  local limit_ms = (request.ticks or DEFAULT_TICKS) * 10
  local problem = ("timeout after %d ms: %s%s"):format(limit_ms, describe_wait(request), callers)
  requests.finish(request, false, problem, "timeout")
end

---@param request skyloom.Request
---@return integer # the tick of its deadline, which counts from the first time that this is asked
function requests.due(request)
  local due = request.due or skynet.now() + (request.ticks or DEFAULT_TICKS) + 1
  request.due = due
  return due
end

---Has the request fail at its deadline.
---@param request skyloom.Request
function requests.watch(request)
  agenda.add(requests.due(request), request, expire)
end

---@param request skyloom.Request
function requests.unwatch(request)
  agenda.cancel(request.due, request)
end

---Whether running it a second time does no harm.
---@param request skyloom.Request
---@return boolean
local function is_repeatable(request)
  local is_deduplicated = (request.op or request.sequence or request.serial) ~= nil
  return is_deduplicated or request.sort == "query" or request.method:sub(1, 1) == "@"
end

---Hands back a request that this owner cannot finish.
---@param request skyloom.Request
---@param code "moved"|"failed"|"unknown" it has not run; it has, without effect; it may have had its effect
---@param reason string
function requests.give_up(request, code, reason)
  if request.is_done then return end
  request.may_have_run = request.may_have_run or code == "unknown"
  if code == "moved" or is_repeatable(request) then
    if request.is_forwarded then
      return requests.finish(request, false, reason, code == "moved" and code or "unknown")
    end
    return requests.retry(request, reason)
  end
  local verdict = code == "failed" and "it did not take effect" or "it may have taken effect; an op makes a retry safe"
  requests.finish(request, false, ("%s, so %s"):format(reason, verdict), code)
end

return requests
