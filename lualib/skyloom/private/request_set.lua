-- `skynet.request`. A fork waits for each reply, and those that are left over are killed.
local core = require "skynet.core"
local host = require "skyloom.private.host"

---@alias skynet.Request table the address, the protocol and the arguments, with an optional count `n`

---@class skynet.RequestSet
---@field timeout boolean? whether the time ran out
---@field private requests skynet.Request[]
---@field private calls table<integer, thread>? those under way, once `select` has begun
---@field private done {request: skynet.Request, reply: table|false|nil}[] in order of completion
---@overload fun(request: skynet.Request): skynet.RequestSet
local RequestSet = {}
RequestSet.__index = RequestSet

---@param request skynet.Request
---@return skynet.RequestSet
function RequestSet:add(request)
  if type(request) ~= "table" then error("a request is a table: { address, protocol, ... }", 2) end
  if self.calls then error("cannot add to a request set after select", 2) end
  self.requests[#self.requests + 1] = request
  return self
end

---Abandons the calls that have not ended. Their replies are dropped, and a loop that waits for them ends.
function RequestSet:close()
  local calls = self.calls or {}
  for index, thread in pairs(calls) do
    calls[index] = nil
    host.kill_task(thread)
  end
  self.requests = {}
  host.wakeup(self.done)
end

RequestSet.__call, RequestSet.__close = RequestSet.add, RequestSet.close

---@param ok boolean
---@return table|false reply
local function as_reply(ok, ...)
  return ok and table.pack(...)
end

---Makes the calls, and iterates over each request and its reply in order of completion. A reply is the
---packed results, false for a failed call, or nil for a service that does not exist. The iterator blocks.
---@param ticks? integer after which the loop just ends
---@return fun(): skynet.Request?, table|false|nil
---@return nil, nil, skynet.RequestSet
function RequestSet:select(ticks)
  if self.calls then error("a request set can be selected only once", 2) end
  local calls, done, given, deadline = {}, self.done, 0, ticks and core.now() + ticks
  self.calls = calls
  for index, request in ipairs(self.requests) do
    local session, callee = host.begin_call(table.unpack(request, 1, request.n or #request))
    if session then
      calls[index] = host.fork(function()
        local reply = as_reply(pcall(host.finish_call, request[1], request[2], session, callee))
        calls[index], done[#done + 1] = nil, { request = request, reply = reply }
        host.wakeup(done)
      end)
    else
      done[#done + 1] = { request = request }
    end
  end
  local function next_reply()
    while given == #done do
      if given >= #self.requests then return nil end
      if not deadline then
        host.wait(done)
      elseif not host.sleep(deadline - core.now(), done) then
        self.timeout = true
        self:close()
      end
    end
    given = given + 1
    return done[given].request, done[given].reply
  end
  return next_reply, nil, nil, self
end

---@param first? skynet.Request
---@return skynet.RequestSet
return function(first)
  local set = setmetatable({ requests = {}, done = {} }, RequestSet --[[@as table]])
  return first and set:add(first) or set
end
