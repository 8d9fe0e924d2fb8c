-- The standard coroutine functions, for coroutines whose code may also block.
local host = require "skyloom.private.host"

---For each coroutine made here: the service's coroutine under it while it is being resumed, and otherwise false.
---@type table<thread, thread|false>
local carriers = setmetatable({}, { __mode = "k" })

local nested = {
  yield = coroutine.yield, running = coroutine.running, isyieldable = coroutine.isyieldable, close = coroutine.close,
}

---@class skynet.Resumption
---@field thread thread
---@field returned boolean
local Resumption = {}

---If the resumer was killed or stopped in the middle, the coroutine goes with it.
---@param resumption skynet.Resumption
function Resumption.__close(resumption)
  carriers[resumption.thread] = false
  if not resumption.returned then coroutine.close(resumption.thread) end
end

---@param resumption skynet.Resumption
---@return any ...
local function returned(resumption, ...)
  resumption.returned = true
  return ...
end

---@param body function
---@return thread
function nested.create(body)
  local thread = coroutine.create(body)
  carriers[thread] = false
  return thread
end

---Blocks for as long as the coroutine does.
---@param thread thread
---@return boolean ok
---@return any ...
function nested.resume(thread, ...)
  if carriers[thread] == nil then return false, "cannot resume a coroutine that skynet.coroutine did not create" end
  if carriers[thread] then return false, "cannot resume a coroutine that is running or blocked" end
  local resumption <close> = setmetatable({ thread = thread, returned = false }, Resumption)
  carriers[thread] = host.running_task() or coroutine.running()
  return returned(resumption, host.relay(thread, ...))
end

---@param thread thread
---@return "running"|"normal"|"suspended"|"blocked"|"dead"
function nested.status(thread)
  local status = coroutine.status(thread)
  return status == "suspended" and carriers[thread] and "blocked" or status
end

---@param thread? thread by default the running one
---@return thread carrier the service's coroutine under it
---@return boolean is_itself
function nested.thread(thread)
  thread = thread or coroutine.running()
  return carriers[thread] or thread, carriers[thread] == nil
end

---@param thread thread
---@param ok boolean
---@return any ...
local function unwrap(thread, ok, ...)
  if ok then return ... end
  if coroutine.status(thread) == "dead" then coroutine.close(thread) end
  error(..., 0)
end

---@param body function
---@return function resume blocks for as long as the coroutine does
function nested.wrap(body)
  local thread = nested.create(body)
  return function(...) return unwrap(thread, nested.resume(thread, ...)) end
end

return nested
