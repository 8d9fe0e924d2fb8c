-- The stop of an actor: it takes no more commands, lets those in hand finish, and runs its hook once.
local skynet = require "skynet"
local stopping = require "skyloom.private.stopping"
local within = require "skyloom.private.within"

---A command may wait for ever, as a long poll does, and must not cost the hook its time.
local MAX_DRAIN_TICKS <const> = 100

local orderly = {}

---@type skyloom.ActorOptions? once the actor has started
local definition
local is_stop_pending = false
---@type "serving"|"stopping"|"stopped"
local phase = "serving"
local in_hand = 0
---@type string?
local problem
---The tokens of the coroutines that wait for another to run the hook, and the responders of `actor.stop`'s callers.
local waiting, owed = {}, {}

local ticket = {}
setmetatable(ticket, {
  __close = function()
    in_hand = in_hand - 1
    if in_hand == 0 and phase == "stopping" then skynet.wakeup(ticket) end
  end,
})

---Raises once the stop has begun, since the hook might not see what the command changed.
---@return table ticket to be closed when the command is done
function orderly.admit()
  if phase ~= "serving" then error("it is stopping", 0) end
  in_hand = in_hand + 1
  return ticket
end

---Blocks until the hook has run, here or in another coroutine.
local function wind_down()
  if phase == "stopped" then return end
  if phase == "stopping" then
    waiting[#waiting + 1] = {}
    return skynet.wait(waiting[#waiting])
  end
  phase = "stopping"
  local limit = math.max(1, math.tointeger(tonumber(skynet.getenv "stop_ms" or 30000)) // 10)
  if in_hand > 0 then skynet.sleep(math.min(MAX_DRAIN_TICKS, limit // 8), ticket) end
  local hook = definition and definition.stop
  if hook then
    local in_time, failure = within(limit, function()
      local ok, traceback = xpcall(hook, debug.traceback)
      return not ok and tostring(traceback) or nil
    end)
    problem = in_time and failure or not in_time and "it did not finish within stop_ms" or nil
    if problem then skynet.error("a stop hook failed: " .. problem) end
  end
  phase = "stopped"
  for _, token in ipairs(waiting) do skynet.wakeup(token) end
end

---Blocks, and ends the service. While the actor is starting, it leaves that to `open`.
function orderly.stop()
  is_stop_pending = not definition
  if is_stop_pending then return end
  wind_down()
  for _, respond in ipairs(owed) do respond(true, problem) end
  skynet.exit()
end

---Lets the actor be stopped, now that it has started. Blocks.
---@param started skyloom.ActorOptions whose hook is looked up when it is needed, so that a reload can replace it
function orderly.open(started)
  definition = started
  require("skyloom.private.debug_protocol").builtin.STOP_ACTOR = function()
    owed[#owed + 1] = skynet.response()
    orderly.stop()
  end
  if started.stop then stopping.add(stopping.SERVICES, wind_down) end
  if is_stop_pending then skynet.fork(orderly.stop) end
end

return orderly
