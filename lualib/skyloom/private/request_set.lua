-- `skynet.request`. Each call runs in a fork of its own, and those that are left over are killed.
local skynet = require "skynet"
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

---Abandons the calls that have not ended. Their replies are dropped.
function RequestSet:close()
  local calls = self.calls or {}
  for index, thread in pairs(calls) do
    calls[index] = nil
    skynet.killthread(thread)
  end
  self.requests = {}
end

RequestSet.__call, RequestSet.__close = RequestSet.add, RequestSet.close

---@param ok boolean
---@return table|false|nil reply the results, false for a failure, or nil for an address that does not exist
local function as_reply(ok, ...)
  if ok then return table.pack(...) end
  local problem = tostring(...)
  if problem:find "^call to invalid address" then return nil end
  if not problem:find "^call failed" then skynet.error("a request could not be made: " .. problem) end
  return false
end

---Makes the calls, and iterates over each request and its reply in order of completion. The iterator blocks.
---@param ticks? integer after which the loop just ends
---@return fun(): skynet.Request?, table|false|nil
---@return nil, nil, skynet.RequestSet
function RequestSet:select(ticks)
  if self.calls then error("a request set can be selected only once", 2) end
  local calls, done, given, tag = {}, self.done, 0, skynet.tracetag()
  local deadline = ticks and skynet.now() + ticks
  self.calls = calls
  for index, request in ipairs(self.requests) do
    calls[index] = skynet.fork(function()
      host.trace_tag(tag)
      local reply = as_reply(pcall(skynet.call, table.unpack(request, 1, request.n or #request)))
      calls[index], done[#done + 1] = nil, { request = request, reply = reply }
      skynet.wakeup(done)
    end)
  end
  local function next_reply()
    while given == #done do
      if given >= #self.requests then return nil end
      if not deadline then
        skynet.wait(done)
      elseif not skynet.sleep(deadline - skynet.now(), done) then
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
  local set = setmetatable({ requests = {}, done = {} }, RequestSet)
  return first and set:add(first) or set
end
