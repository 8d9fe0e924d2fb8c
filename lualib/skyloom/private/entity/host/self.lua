-- The `self` that a game's handlers get. It stands for one stay in memory, and does nothing after that.
local clients = require "skyloom.private.entity.host.clients"
local codec = require "skyloom.private.entity.codec"
local directory = require "skyloom.private.entity.directory"
local host = require "skyloom.private.host"
local intake = require "skyloom.private.entity.host.intake"
local journal = require "skyloom.private.entity.host.journal"
local names = require "skyloom.private.entity.names"
local outbox = require "skyloom.private.entity.host.outbox"
local requests = require "skyloom.private.entity.host.requests"
local timers = require "skyloom.private.entity.host.timers"

local encode, running_task, type = codec.encode, host.running_task, type

local MAX_MESSAGE_BYTES <const> = codec.MAX_MESSAGE_BYTES
local MAX_EFFECTS <const> = 65536
local MAX_LETTER_BYTES <const> = 1 << 20
local TEN_YEARS_MS <const> = 10 * 366 * 86400 * 1000

---A game may keep fields of its own here. They are not stored.
---@class skyloom.Entity
---@field kind string
---@field id skyloom.EntityId
---@field state table
---@field soft table
---@field [string] any
local Entity = {}

---@param self skyloom.Entity
---@return skyloom.Resident? # nil once the stay is over
---@return skyloom.Turn? # nil outside a handler, as in a fork
local function whereabouts(self)
  local resident = type(self) == "table" and self["\0resident"] or error("call it with a colon", 3)
  if resident.self ~= self or resident.is_discarded then return nil, nil end
  local turn = resident.turn
  if not turn or turn.task ~= running_task() then return resident, nil end
  return resident, turn
end

---Has `effect(resident, argument)` run if the handler succeeds, or now if there is none.
---@param self skyloom.Entity
---@param effect fun(resident: skyloom.Resident, argument: any)
---@param argument any
local function cause(self, effect, argument)
  local resident, turn = whereabouts(self)
  if not turn then return resident and effect(resident, argument) end
  if turn.mode == "query" then error("a query can only read", 3) end
  local effects = turn.effects
  local count = #effects
  if count >= 2 * MAX_EFFECTS then error(("a handler may send and push %d times"):format(MAX_EFFECTS), 3) end
  effects[count + 1] = effect
  effects[count + 2] = argument
end

---@return string
local function packed(...)
  local bytes, problem = encode("arguments", MAX_MESSAGE_BYTES, ...)
  return bytes or error(problem, 3)
end

---@param kind string
---@param method any
---@return skyloom.MethodSort
local function sort_of(kind, method)
  local sort = directory.sort(kind, method) or error(("a %s has no method %s"):format(kind, method), 3)
  return sort ~= "query" and sort or error(("%s is a query, which needs a caller"):format(method), 3)
end

---@param ms any
---@param least number
---@return number
local function delay(ms, least)
  if type(ms) == "number" and ms >= least and ms <= TEN_YEARS_MS then return ms end
  error(("expected milliseconds, from %d to ten years, not %s"):format(least, ms), 3)
end

---- Messages ----

---@param resident skyloom.Resident
---@param event skyloom.Letter
local function post(resident, event)
  journal.after(resident, directory.post, directory.host(event.key), event.key, event.method, event.arguments)
end

---Sends without waiting, once this handler has been committed. A command takes effect exactly once. An event is lost
---if a node fails.
---@param kind string
---@param id skyloom.EntityId
---@param method string
function Entity:send(kind, id, method, ...)
  local sort, resident, turn = sort_of(kind, method), whereabouts(self)
  local letter = { key = names.key(kind, id), method = method, arguments = packed(...) }
  if sort == "event" then return cause(self, post, letter) end
  if resident and resident.shard.letters + (turn and turn.letters or 0) >= outbox.MAX_LETTERS then
    error(("its shard has %d commands that are not yet delivered"):format(outbox.MAX_LETTERS), 2)
  end
  if turn then
    turn.letters = turn.letters + 1
    turn.letter_bytes = turn.letter_bytes + #letter.arguments + #letter.key + #method
    if turn.letter_bytes > MAX_LETTER_BYTES then error("a handler may send 1 MiB of commands", 2) end
  end
  cause(self, outbox.add, letter)
end

---Sends to the player's client, once this handler has been committed.
---@param name string
function Entity:push(name, ...)
  if type(name) ~= "string" then error("a push needs a name", 2) end
  local push, problem = encode("arguments", MAX_MESSAGE_BYTES, name, ...)
  cause(self, clients.push, push or error(problem, 2))
end

---@param resident skyloom.Resident
---@param reason string
local function kick(resident, reason)
  if not clients.kick(resident, reason) then return end
  intake.add_own(resident, "@kicked")
end

---Closes the player's connection, if there is one, once this handler has been committed.
---@param reason? string for the client
function Entity:disconnect(reason)
  cause(self, kick, tostring(reason or ""):sub(1, 1024))
end

---@return boolean # whether a client has logged in, and has not been heard to leave
function Entity:is_connected()
  local resident = whereabouts(self)
  local session = resident and resident.books.session
  return session ~= nil and session.link ~= nil
end

---- Subscriptions ----

---@param resident skyloom.Resident
---@param wish { topic: string, method: string? }
local function set_subscription(resident, wish)
  local subscriptions = resident.subscriptions or {}
  if subscriptions[wish.topic] then subscriptions[wish.topic]:cancel() end
  resident.subscriptions = subscriptions
  subscriptions[wish.topic] = wish.method and require("skyloom.pubsub").subscribe(wish.topic, function(...)
    local event = { key = resident.key, method = wish.method, arguments = packed(...) }
    local refusal = intake.offer(resident, event)
    if refusal then requests.finish(event, false, refusal, "busy") end
  end)
end

---@param topic any
---@return string
local function checked_topic(topic)
  if type(topic) == "string" and #topic >= 1 and #topic <= 255 then return topic end
  error("a topic is a string of 1 to 255 bytes", 3)
end

---Has a topic's messages run an event, for as long as the entity is in memory.
---@param topic string of `skyloom.pubsub`
---@param event string
function Entity:subscribe(topic, event)
  if sort_of(self.kind, event) ~= "event" then error(event .. " is not an event", 2) end
  cause(self, set_subscription, { topic = checked_topic(topic), method = event })
end

---@param topic string
function Entity:unsubscribe(topic)
  cause(self, set_subscription, { topic = checked_topic(topic) })
end

---- Timers ----

---@param self skyloom.Entity
---@param ms number
---@param repeats boolean
---@param method string
---@param arguments string
---@return skyloom.EntityTimer
local function new_timer(self, ms, repeats, method, arguments)
  local resident, _, turn = self["\0resident"], whereabouts(self)
  if (resident.timer_count or 0) + (turn and turn.new_timers or 0) >= timers.MAX_PASSING then
    error(("an entity may have %d timers"):format(timers.MAX_PASSING), 2)
  end
  local timer = timers.new(resident, ms, repeats, method, arguments)
  cause(self, timers.start, timer)
  if turn then timers.count_in(turn, timer) end
  return timer
end

---Runs an event or a command of this entity later, if it is still in memory.
---@param ms number
---@param method string
---@return skyloom.EntityTimer
function Entity:after(ms, method, ...)
  sort_of(self.kind, method)
  return new_timer(self, delay(ms, 0), false, method, packed(...))
end

---As `after`, again and again, without drift. A beat is left out while the last has not been handled.
---@param ms number
---@param method string
---@return skyloom.EntityTimer
function Entity:every(ms, method, ...)
  sort_of(self.kind, method)
  return new_timer(self, delay(ms, 10), true, method, packed(...))
end

---@param self skyloom.Entity
---@param name any
---@param scheduled skyloom.Scheduled|false
local function reschedule(self, name, scheduled)
  local _, turn = whereabouts(self)
  if not turn or turn.mode == "event" or turn.mode == "query" then
    error("only a command can change the schedule", 3)
  end
  if type(name) ~= "string" or #name > 128 or name:byte() == 0 then error("expected a name of up to 128 bytes", 3) end
  turn.schedule = turn.schedule or {}
  turn.schedule[name] = scheduled
end

---Runs a command of this entity later, exactly once, across restarts. It replaces what is scheduled under that name.
---@param name string
---@param ms number
---@param command string
function Entity:schedule(name, ms, command, ...)
  if sort_of(self.kind, command) == "event" then
    error(command .. " is an event; only a command can be scheduled", 2)
  end
  reschedule(self, name, { due = timers.clock() + math.ceil(delay(ms, 0)), method = command, arguments = packed(...) })
end

---@param name string
function Entity:unschedule(name)
  reschedule(self, name, false)
end

---@type table<skyloom.Definition, table>
local metatables = {}

---@param resident skyloom.Resident
---@param state table
---@param soft table?
---@return skyloom.Entity
return function(resident, state, soft)
  local definition = resident.definition
  if not metatables[definition] then
    metatables[definition] = { __index = setmetatable(definition.class, { __index = Entity }) }
    definition.class.kind = definition.kind
  end
  local _, id = names.parse(resident.key)
  return setmetatable({ id = id, state = state, soft = soft, ["\0resident"] = resident }, metatables[definition])
end
