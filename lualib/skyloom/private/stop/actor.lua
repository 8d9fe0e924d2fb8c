-- The stop of an actor: it takes no more commands, lets those in hand finish, and runs its hook once.
-- A node may have thousands of actors, so what only the stop needs is loaded then.
local skynet = require "skynet"
local host = require "skyloom.private.host"

---A command may wait for ever, as a long poll does, and must not cost the hook its time.
local MAX_DRAIN_TICKS <const> = 100

local actor_stop = {}

local is_stop_pending, hears_signals = false, false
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
function actor_stop.admit()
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
  local stop_hooks = require "skyloom.private.stop.hooks"
  local limit = stop_hooks.limit_ticks()
  if in_hand > 0 then skynet.sleep(math.min(MAX_DRAIN_TICKS, limit // 8), ticket) end
  local hook = host.actor.stop
  if hook then
    local in_time, failure = require "skyloom.private.time.within"(limit, stop_hooks.run, hook)
    problem = failure
    if not in_time then
      problem = "it did not finish within stop_ms"
      stop_hooks.log_failure(problem)
    end
  end
  phase = "stopped"
  for _, token in ipairs(waiting) do skynet.wakeup(token) end
end

---Blocks, and ends the service. While the actor is starting, it leaves that to `open`.
function actor_stop.stop()
  is_stop_pending = not host.stop_actor
  if is_stop_pending then return end
  wind_down()
  if host.stop_children then host.stop_children() end
  for _, respond in ipairs(owed) do respond(true, true, problem) end
  skynet.exit()
end

---Blocks.
local function hear_signals()
  if hears_signals or not host.actor.stop then return end
  hears_signals = true
  local stop_hooks = require "skyloom.private.stop.hooks"
  stop_hooks.add(stop_hooks.SERVICES, wind_down)
end

---Lets the actor be stopped, now that it has started. Blocks.
function actor_stop.open()
  -- Which may give it its first hook.
  host.after_reload = hear_signals
  function host.stop_actor()
    owed[#owed + 1] = skynet.response()
    actor_stop.stop()
  end
  hear_signals()
  if is_stop_pending then skynet.fork(actor_stop.stop) end
end

return actor_stop
