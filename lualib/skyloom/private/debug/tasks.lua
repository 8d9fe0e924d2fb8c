-- Looking at and killing a service's coroutines, behind `skynet.task`, `uniqtask`, `killthread` and `trace_timeout`.
local core = require "skynet.core"
local host = require "skyloom.private.host"

local tasks = {}

---Where timers were set, while that is being recorded.
---@type table<thread, string>
local timer_origins = setmetatable({}, { __mode = "k" })

---@return table<thread, integer> # the coroutines that wait for something, with their sessions
local function blocked()
  local sessions = {}
  for thread, session in pairs(host.tasks()) do sessions[thread] = session or nil end
  return sessions
end

---@param thread thread
---@return string
local function traceback(thread)
  local has_started = debug.getinfo(thread, 0, "l")
  return not has_started and timer_origins[thread] or debug.traceback(thread)
end

---@param which? table|integer|thread|"init"
---@return any
function tasks.describe(which)
  if which == "init" then
    local starter = host.starter()
    return starter and traceback(starter)
  end
  local sessions = blocked()
  if type(which) == "thread" then return sessions[which] end
  local count = 0
  for thread, session in pairs(sessions) do
    count = count + 1
    if session == which then return traceback(thread) end
    if type(which) == "table" then which[("%s session: %d"):format(thread, session)] = traceback(thread) end
  end
  if which == nil then return count end
  if type(which) == "number" then return "No session" end
end

---@return table<string, string>
function tasks.grouped()
  local sessions_by_stack, groups = {}, {}
  for thread, session in pairs(blocked()) do
    local stack = traceback(thread)
    sessions_by_stack[stack] = sessions_by_stack[stack] or {}
    table.insert(sessions_by_stack[stack], session)
  end
  for stack, sessions in pairs(sessions_by_stack) do
    table.sort(sessions)
    local shown = table.concat(sessions, ",", 1, math.min(#sessions, 10))
    groups[("%d\tsessions:[%s%s]"):format(#sessions, shown, #sessions > 10 and "..." or "")] = stack
  end
  return groups
end

---@param which thread|string
---@return thread? killed
function tasks.kill(which)
  if type(which) == "thread" then return host.kill_task(which) end
  if type(which) ~= "string" then error("expected a coroutine, or a pattern for its name", 2) end
  for thread in pairs(host.tasks()) do
    if tostring(thread):find(which) then return host.kill_task(thread) end
  end
end

---@param ticks integer
---@param callback fun()
---@return thread
local function traced_timeout(ticks, callback)
  local thread = host.timeout(ticks, callback)
  timer_origins[thread] = debug.traceback(("TIMER %d+%d"):format(core.now(), ticks), 2)
  return thread
end

---@param on boolean
---@return fun(ticks: integer, callback: fun()): thread # what `skynet.timeout` is to be
function tasks.trace_timeouts(on)
  timer_origins = setmetatable({}, { __mode = "k" })
  return on and traced_timeout or host.timeout
end

return tasks
