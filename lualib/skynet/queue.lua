-- Locks that admit one coroutine at a time, in order of arrival.
---@class skynet
local skynet = require "skynet"

---@class skynet.Ticket a place in a lock's line, given up however its coroutine leaves, even by `killthread`
---@field line skynet.Line
---@field thread thread
---@field ahead skynet.Ticket?
---@field behind skynet.Ticket?

---@class skynet.Line the first ticket holds the lock
---@field first skynet.Ticket?
---@field last skynet.Ticket?

local Ticket = {}

---@param ticket skynet.Ticket
function Ticket.__close(ticket)
  local line, ahead, behind = ticket.line, ticket.ahead, ticket.behind
  if ahead then ahead.behind = behind else line.first = behind end
  if behind then behind.ahead = ahead else line.last = ahead end
  if behind and not ahead then skynet.wakeup(behind) end
end

---@param ok boolean
---@return any ...
local function results(ok, ...)
  if not ok then error(..., 0) end
  return ...
end

---Makes a lock. `lock(f, ...)` blocks until earlier users are done, and gives the results of `f(...)`. Its holder may
---use it again.
---@return fun(f: function, ...): ...
function skynet.queue()
  ---@type skynet.Line
  local line = {}
  return function(f, ...)
    local thread, last = coroutine.running(), line.last
    if last and line.first.thread == thread then return f(...) end
    local ticket <close> = setmetatable({ line = line, thread = thread, ahead = last }, Ticket)
    if last then last.behind = ticket else line.first = ticket end
    line.last = ticket
    while ticket.ahead do skynet.wait(ticket) end
    return results(xpcall(f, debug.traceback, ...))
  end
end

return skynet.queue
