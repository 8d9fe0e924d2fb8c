-- The "debug" requests that every Lua service answers.
local skynet = require "skynet"
local host = require "skyloom.private.host"

---These give their reply.
---@type table<string, function>
local queries = {}

function queries.PING() end

function queries.MEM()
  return collectgarbage "count"
end

function queries.STAT()
  return { task = skynet.task(), mqlen = skynet.mqlen(), cpu = skynet.stat "cpu", message = skynet.stat "message" }
end

function queries.GC()
  local before = collectgarbage "count"
  collectgarbage()
  host.release_shared()
  skynet.error(("GC %.2f Kb -> %.2f Kb"):format(before, collectgarbage "count"))
end

function queries.INFO(...)
  if not host.describe then return nil end
  return host.describe(...)
end

function queries.TASK(which)
  if which then return skynet.task(which) end
  local tracebacks = {}
  skynet.task(tracebacks)
  return tracebacks
end

function queries.UNIQTASK()
  return skynet.uniqtask()
end

function queries.SKYLOOM_WAITING()
  return require "skyloom.private.debug.waiting"()
end

function queries.KILLTASK(pattern)
  if not skynet.killthread(pattern) then return "Not found" end
  skynet.error("killed the coroutine " .. pattern)
end

function queries.EXIT()
  skynet.exit()
end

function queries.TERM(address)
  skynet.term(address)
end

function queries.SUPPORT(protocol)
  return skynet.dispatch(protocol) ~= nil
end

function queries.TRACELOG(protocol, flag)
  if type(protocol) ~= "string" then protocol, flag = "lua", protocol end
  skynet.traceproto(protocol, flag)
end

function queries.RUN(source, filename, ...)
  local ok, output = require "skynet.inject"(skynet, source, filename, table.pack(...), skynet.dispatch)
  return ok, table.concat(output, "\n")
end

---A refusal is an answer, not a fault of this service's to be logged.
function queries.RELOAD(step, ...)
  return pcall(require("skyloom.private.reload.participant")[step], ...)
end

function queries.REMOTEDEBUG()
  require "skyloom.private.not_offered" "debugger"
end

---These reply for themselves.
---@type table<string, function>
local builtin = {}

---It is never answered, so it fails when the service ends.
function builtin.LINK()
  skynet.response()
end

---An actor that has started replies true, and why its stop hook failed.
function builtin.STOP_ACTOR()
  if host.stop_actor then host.stop_actor() else skynet.retpack(false) end
end

---A supervisor's request, before it kills. An actor replies true, and ends by itself.
function builtin.STOP_CHILD()
  if host.stop_actor then return host.stop_actor() end
  if host.stop_children then host.stop_children() end
  skynet.retpack(false)
end

for name, query in pairs(queries) do
  builtin[name] = function(...) skynet.retpack(query(...)) end
end

local protocol = { builtin = builtin, requests = setmetatable({}, { __index = builtin }) }

---Blocks if the request does.
---@param name string
function protocol.handle(name, ...)
  local request = protocol.requests[name] or error(("unknown debug request %s"):format(name), 0)
  request(...)
end

return protocol
