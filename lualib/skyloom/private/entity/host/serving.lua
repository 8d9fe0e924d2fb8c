-- What an entity does with one request: it passes over a repeat, runs the handler, keeps its books, and answers.
local skynet = require "skynet"
local clients = require "skyloom.private.entity.host.clients"
local journal = require "skyloom.private.entity.host.journal"
local log = require "skyloom.private.entity.log"
local names = require "skyloom.private.entity.names"
local operations = require "skyloom.private.entity.host.operations"
local push_stream = require "skyloom.private.entity.host.push_stream"
local requests = require "skyloom.private.entity.host.requests"
local timers = require "skyloom.private.entity.host.timers"
local turns = require "skyloom.private.entity.host.turns"

local pack, unpack = skynet.packstring, skynet.unpack

---What the runtime stores with an entity's state.
---@class skyloom.Books
---@field operations integer? how many it has logged
---@field inbox table<integer, integer>? the last serial that it has had from each shard
---@field scheduled table<string, skyloom.Scheduled>?
---@field wake_at integer? when the earliest of those is due
---@field generation integer? of its connection
---@field session skyloom.Session?

---@alias skyloom.Serve fun(resident: skyloom.Resident, request: skyloom.Request): boolean, string, skyloom.FailureCode?

local serving = {}

---Runs a hook, if the game has it. Blocks if that does.
---@param resident skyloom.Resident
---@param name string
---@param chain string[]? the entities that wait for it
---@return boolean ok
---@return string? problem which has been logged
function serving.hook(resident, name, chain, ...)
  local hook = resident.definition.class[name]
  if not hook then return true end
  local request = { key = resident.key, method = name, arguments = pack(...), chain = chain }
  local ok, problem = turns.run(resident, request, "hook", hook)
  if not ok and not resident.is_discarded then log("%s: %s: %s", names.label(resident.key), name, problem) end
  return ok, problem
end

---Blocks if the handler does.
---@param resident skyloom.Resident
---@param request skyloom.Request
---@param schedule? table<string, skyloom.Scheduled|false>
---@return boolean ok
---@return string payload
---@return skyloom.FailureCode?
local function run(resident, request, schedule)
  local definition, method = resident.definition, request.method
  local sort = definition.sorts[method]
  if not sort then return false, ("a %s has no method %s"):format(definition.kind, method), "refused" end
  local handler = definition.class[sort][method]
  local ok, payload
  -- A scheduled command that newer code has made an event must still leave the schedule.
  if sort == "event" and not schedule then
    ok, payload = turns.run_event(resident, request, handler)
  else
    ok, payload = turns.run(resident, request, sort == "query" and "query" or "command", handler, schedule)
  end
  if ok then
    if resident.setbacks then resident.setbacks = nil end
    return true, payload
  end
  local setbacks = resident.setbacks or { failures = 0, restarts = 0 }
  resident.setbacks, setbacks.failures, setbacks.last_failure = setbacks, setbacks.failures + 1, payload
  return false, payload, "refused"
end

---- Commands that run once ----

---@type skyloom.Serve
local function run_operation(resident, request)
  local op = request.op --[[@as string]]
  local is_read, command, results = pcall(operations.find, resident, op)
  if not is_read then return false, command --[[@as string]], "unknown" end
  if command == request.method then return true, results --[[@as string]] end
  if command then return false, ("the op %s has been used for %s"):format(names.quote(op), command), "refused" end
  if resident.is_discarded or request.is_done then return false, "" end
  local ok, payload, code = run(resident, request)
  if ok then operations.add(resident, request, payload) end
  return ok, payload, code
end

---@type skyloom.Serve
local function run_for_client(resident, request)
  local ok, payload, code = clients.earlier_reply(resident, request.sequence)
  if ok == nil then
    ok, payload, code = run(resident, request)
    if not resident.is_discarded and not request.is_done then clients.record_reply(resident, request, ok, payload) end
  end
  return ok, payload, code
end

---@type skyloom.Serve
local function run_command(resident, request)
  if request.op then return run_operation(resident, request) end
  if request.sequence then return run_for_client(resident, request) end
  return run(resident, request)
end

---A letter that is refused becomes a scheduled command, so that it is not lost and holds up no other.
---@type skyloom.Serve
local function run_letter(resident, request)
  local books, source = resident.books, request.source --[[@as integer]]
  if books.inbox and request.serial <= (books.inbox[source] or 0) then return true, "" end
  local ok, problem = run(resident, request)
  if resident.is_discarded then return false, problem end
  if not ok then
    local parked = { [("\0%d.%d"):format(source, request.serial)] = timers.retry(request) }
    if timers.refusal(resident, parked) then return false, problem, "busy" end
    log("%s: %s will be tried again: %s", names.label(resident.key), request.method, problem)
    timers.change(resident, parked)
  end
  books.inbox = books.inbox or {}
  books.inbox[source], journal.unit(resident).has_row = request.serial, true
  return true, ""
end

---- The runtime's own methods ----

---@type table<string, skyloom.Serve>
local own = {}

---Takes a link, a session's id, the attempt, and the client's stream and last push if it resumes. Gives the generation,
---the last command's sequence, and what `catch_up` does; or false, a code and a reason.
own["@attach"] = function(resident, request)
  local link, session, attempt, stream, have = unpack(request.arguments)
  local outcome, refusal = clients.attach(resident, link, session, attempt, stream ~= nil)
  if refusal then return true, pack(false, outcome, refusal) end
  -- A repeat must not pass over what the first has pushed.
  if not stream then stream, have = resident.pushes.id, 0 end
  local books = resident.books
  local reply = pack(books.generation, books.session.sequence, push_stream.catch_up(resident.pushes, stream, have))
  if outcome ~= "repeated" then serving.hook(resident, "on_connect", nil, outcome == "resumed") end
  return true, reply
end

own["@silent"] = function(resident)
  if clients.is_silent(resident) and clients.detach(resident, "retry", "the gateway has been silent") then
    serving.hook(resident, "on_disconnect")
  end
  return true, ""
end

own["@detach"] = function(resident)
  if clients.detach(resident) then serving.hook(resident, "on_disconnect") end
  return true, ""
end

own["@kicked"] = function(resident)
  if not resident.books.session.link then serving.hook(resident, "on_disconnect") end
  return true, ""
end

---Takes a stream, the last push that the gateway has, and the last that the client has. Gives what `catch_up` does.
own["@sync"] = function(resident, request)
  local stream, have, seen = unpack(request.arguments)
  clients.hear(resident)
  if seen and stream == resident.pushes.id then push_stream.forget(resident.pushes, seen) end
  return true, pack(push_stream.catch_up(resident.pushes, stream, have))
end

---Runs the earliest scheduled command, if its time has come.
own["@due"] = function(resident)
  local name, scheduled = timers.earliest(resident)
  if not name or not scheduled or scheduled.due > timers.clock() then
    timers.arm(resident)
    return true, ""
  end
  local request = { key = resident.key, method = scheduled.method, arguments = scheduled.arguments }
  local ok, problem = run(resident, request, { [name] = false })
  if not ok and not resident.is_discarded then
    log("%s: %s will be tried again: %s", names.label(resident.key), scheduled.method, problem)
    timers.change(resident, { [name] = timers.retry(scheduled) })
  end
  return true, ""
end

---@type table<skyloom.MethodSort, skyloom.Serve>
local BY_SORT <const> = { command = run_command, system = run_command, query = run, event = run }

---Blocks if the handler does.
---@param resident skyloom.Resident
---@param request skyloom.Request
function serving.serve(resident, request)
  local generation = request.generation
  local ok, payload, code
  request.stage = "running"
  if generation and generation ~= resident.books.generation then
    ok, payload, code = false, "a newer connection has replaced this one", "replaced"
  else
    local serve = request.serial and run_letter or BY_SORT[request.sort] or own[request.method] or run
    ok, payload, code = serve(resident, request)
  end
  if resident.is_discarded then
    requests.give_up(request, "failed", resident.is_discarded)
  elseif code == "unknown" then
    requests.give_up(request, "unknown", payload)
  elseif request.respond then
    request.stage = "storing"
    journal.after(resident, requests.finish, request, ok, payload, code)
  elseif ok and not request.due then
    request.is_done = true
  else
    requests.finish(request, ok, payload, code)
  end
end

return serving
