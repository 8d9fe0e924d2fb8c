-- One run of a game's handler. What it sends, pushes and schedules is held back until it has returned and its state has
-- been encoded, so that a failure leaves no trace.
local skynet = require "skynet"
local codec = require "skyloom.private.entity.codec"
local host = require "skyloom.private.host"
local journal = require "skyloom.private.entity.host.journal"
local log = require "skyloom.private.entity.log"
local names = require "skyloom.private.entity.names"
local refs = require "skyloom.private.entity.refs"
local soft = require "skyloom.private.entity.host.soft"
local timers = require "skyloom.private.entity.host.timers"

local encode, unpack, running = codec.encode, skynet.unpack, refs.turns
local now, running_task, xpcall = skynet.now, host.running_task, xpcall

---A handler is ended once it has been blocked this long, and is past its deadline.
local HUNG_TICKS <const> = 6000
local WATCH_TICKS <const> = 100
local MAX_ERROR_BYTES <const> = 4096
local PUT_AWAY <const> = "the entity has been put away"

---A hook is a command that need not commit if it changes nothing.
---@alias skyloom.TurnMode "command"|"hook"|"query"|"event"

---@class skyloom.Turn
---@field resident skyloom.Resident
---@field request skyloom.Request
---@field mode skyloom.TurnMode
---@field task thread
---@field began integer
---@field await_commits fun(resident: skyloom.Resident): boolean
---@field effects any[] pairs of a function and its second argument, after the resident
---@field letters integer the commands that it has sent
---@field letter_bytes integer
---@field new_timers integer? that have yet to start
---@field schedule table<string, skyloom.Scheduled|false>? a command's or a hook's changes
---@field awaited string? the entity that it is calling

local turns = {}

local is_watching = false

local function end_hung()
  for task, turn in pairs(running) do
    if now() > math.max(turn.began + HUNG_TICKS, turn.request.due or 0) then
      local label = names.label(turn.resident.key)
      log("%s: %s has been blocked for too long, and is ended: %s", label, turn.request.method, debug.traceback(task))
      skynet.fork(skynet.killthread, task)
    end
  end
  is_watching = next(running) ~= nil
  if is_watching then skynet.timeout(WATCH_TICKS, end_hung) end
end

---@param resident skyloom.Resident
local function restore(resident)
  resident.self.state = unpack(resident.saved)
  resident.saved = encode("state", math.maxinteger, resident.self.state) --[[@as string]]
end

---Undoes any change of the state by something other than a command, and tells whether there was one.
---@param resident skyloom.Resident
---@return boolean
local function undo_stray_change(resident)
  resident.is_unchecked = false
  if codec.are_equal(resident.saved, (encode("state", codec.MAX_STATE_BYTES, resident.self.state))) then
    return false
  end
  restore(resident)
  return true
end

---@param resident skyloom.Resident
function turns.check_state(resident)
  if resident.is_unchecked and undo_stray_change(resident) then
    log("%s: an event has changed state, which only a command may; that is undone", names.label(resident.key))
  end
end

---@param handler function
---@param self skyloom.Entity
---@param arguments string
---@return string results
local function invoke(handler, self, arguments)
  local results, problem = encode("results", codec.MAX_STATE_BYTES, handler(self, unpack(arguments)))
  return results or error(problem, 0)
end

---@param handler function
---@param self skyloom.Entity
---@param arguments string
---@return string
local function invoke_silently(handler, self, arguments)
  handler(self, unpack(arguments))
  return ""
end

---@param problem any
---@return string
local function as_text(problem)
  return tostring(problem):sub(1, MAX_ERROR_BYTES)
end

---@param problem any
---@return string
local function with_traceback(problem)
  return (debug.traceback(as_text(problem), 2):gsub("\n[^\n]*\n\t%[C%]: in function 'xpcall'.*", ""))
end

---@param turn skyloom.Turn whose handler has returned
---@param results string
---@return string? state its bytes, if it may be changed
---@return string? problem
local function review(turn, results)
  local resident, request = turn.resident, turn.request
  if turn.mode == "query" then return nil, undo_stray_change(resident) and "a query cannot change state" or nil end
  -- A letter that was undone would be sent again for ever, ahead of all later ones.
  if request.is_done and not request.serial then return nil, "it passed its deadline" end
  local state = resident.self.state
  if type(state) ~= "table" then return nil, "state must be a table, not " .. type(state) end
  if (request.op or request.sequence) and #results > codec.MAX_MESSAGE_BYTES then
    return nil, ("cannot store results: they take over %d bytes"):format(codec.MAX_MESSAGE_BYTES)
  end
  local problem = turn.schedule and timers.refusal(resident, turn.schedule)
  if problem then return nil, problem end
  return encode("state", codec.MAX_STATE_BYTES, state)
end

---The last turn that went well, to use again: garbage is dear in a host with many residents.
---@type skyloom.Turn?
local spare

---@param resident skyloom.Resident
---@param request skyloom.Request
---@param mode skyloom.TurnMode
---@return skyloom.Turn
local function begin(resident, request, mode)
  if not is_watching then
    is_watching = true
    skynet.timeout(WATCH_TICKS, end_hung)
  end
  local task = running_task() --[[@as thread]]
  local turn = spare or { await_commits = journal.await, effects = {}, letters = 0, letter_bytes = 0 }
  spare = nil
  turn.resident = resident
  turn.request = request
  turn.mode = mode
  turn.task = task
  turn.began = now()
  resident.turn = turn
  running[task] = turn
  return turn
end

---Lets out what a turn has held back.
---@param resident skyloom.Resident
---@param turn skyloom.Turn
local function succeed(resident, turn)
  if turn.letters > 0 then
    journal.unit(resident)
    turn.letters, turn.letter_bytes = 0, 0
  end
  local effects = turn.effects
  for at = 1, #effects, 2 do
    effects[at](resident, effects[at + 1])
    effects[at] = nil
    effects[at + 1] = nil
  end
  spare = turn
end

---As `run`, for an event: it has no results, and its state is checked only before the next command or query.
---@param resident skyloom.Resident
---@param request skyloom.Request
---@param handler function
---@return boolean ok
---@return string payload
function turns.run_event(resident, request, handler)
  local turn = begin(resident, request, "event")
  local ok, payload = xpcall(invoke_silently, with_traceback, handler, resident.self, request.arguments)
  resident.turn, running[turn.task] = false, nil
  if resident.is_discarded then return false, PUT_AWAY end
  soft.touch(resident)
  resident.is_unchecked = true
  if ok then succeed(resident, turn) end
  return ok, payload
end

---Blocks if the handler does. The resident may have been discarded by the time that it returns.
---@param resident skyloom.Resident
---@param request skyloom.Request
---@param mode "command"|"hook"|"query"
---@param handler function
---@param schedule? table<string, skyloom.Scheduled|false> changes to begin with
---@return boolean ok
---@return string payload the packed results, or the error
function turns.run(resident, request, mode, handler, schedule)
  turns.check_state(resident)
  local turn, is_heard = begin(resident, request, mode), request.respond and not request.serial
  turn.schedule = schedule
  local ok, payload = xpcall(is_heard and invoke or invoke_silently, is_heard and as_text or with_traceback,
    handler, resident.self, request.arguments)
  resident.turn, running[turn.task] = false, nil
  if resident.is_discarded then return false, PUT_AWAY end

  local state, problem
  if ok then state, problem = review(turn, payload) else problem = payload end
  if mode ~= "query" then soft.touch(resident) end
  if problem then
    restore(resident)
    return false, problem
  end
  if state and state ~= resident.saved then resident.saved, journal.unit(resident).has_row = state, true end
  if turn.schedule then timers.change(resident, turn.schedule) end
  if mode == "command" then journal.unit(resident) end
  succeed(resident, turn)
  return true, payload
end

return turns
