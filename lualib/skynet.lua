-- The API of a Lua service. What every message needs is native; what few services need is loaded on first use.
-- Games replace `start`, `exit` and `error`, so those are always called through the table.
local core = require "skynet.core"
local host = require "skyloom.private.host"
local requiring = require "skynet.require"

---@alias skynet.Address integer|string a handle, a decimal string, ":hex", ".local" or a global name
---@alias skynet.ProtocolKey string|integer a protocol's name or id

---@class skynet.Protocol
---@field name string
---@field id integer 0 to 255
---@field pack? fun(...): (string|lightuserdata, integer?)
---@field unpack? fun(message: lightuserdata, size: integer): ...
---@field dispatch? fun(session: integer, source: integer, ...)

local proto, fallbacks = host.tables()

---@class skynet
local skynet = {
  PTYPE_TEXT = 0, PTYPE_RESPONSE = 1, PTYPE_MULTICAST = 2, PTYPE_CLIENT = 3, PTYPE_SYSTEM = 4, PTYPE_HARBOR = 5,
  PTYPE_SOCKET = 6, PTYPE_ERROR = 7, PTYPE_QUEUE = 8, PTYPE_DEBUG = 9, PTYPE_LUA = 10, PTYPE_SNAX = 11,
  PTYPE_TRACE = 12,

  init = requiring.init, exit = host.exit, self = host.self, harbor = core.harbor,

  send = host.send, rawsend = host.rawsend, call = host.call, rawcall = host.rawcall,
  ret = host.ret, retpack = host.retpack, response = host.response, ignoreret = host.ignoreret,
  context = host.context, term = host.term, genid = core.genid, dispatch_message = host.dispatch_message,
  pack = core.pack, packstring = core.packstring, unpack = core.unpack, tostring = core.tostring, trash = core.trash,

  fork = host.fork, timeout = host.timeout, sleep = host.sleep, wait = host.wait, wakeup = host.wakeup,
  now = core.now, hpc = core.hpc,

  error = core.error, tracelog = core.trace, traceproto = host.force_tracing,

  _proto = proto, cache = require "skynet.codecache", pcall = pcall,
}

---Raises at the caller's caller unless `value` is a string or a number.
---@param value any
---@param what string
---@return string
local function text(value, what)
  if type(value) ~= "string" and type(value) ~= "number" then
    error(("%s must be a string, not %s"):format(what, type(value)), 3)
  end
  return tostring(value)
end

---@param key skynet.ProtocolKey
---@return skynet.Protocol
local function protocol(key)
  return proto[key] or error(("unknown protocol %s; skynet.register_protocol adds one"):format(key), 3)
end

---- Life cycle ----

---Runs the `init` functions and `start`, and tells the launcher how that went. Blocks.
---@param start fun()
function skynet.init_service(start)
  local failure
  host.starter(coroutine.running())
  local ok, traceback = xpcall(function()
    requiring.init_all()
    start()
  end, function(problem)
    failure = tostring(problem)
    return debug.traceback(failure, 2)
  end)
  if ok then return host.started() end
  skynet.error("init service failed: " .. tostring(traceback))
  host.fail_start(failure or tostring(traceback))
  skynet.exit()
end

---Has `start` run once the main chunk is done. The creator's `newservice` returns when `start` does.
---If `start` raises, the service ends.
---@param start fun() may block
function skynet.start(start)
  host.activate()
  host.starter(host.timeout(0, function() skynet.init_service(start) end))
end

---Starts a Lua service. Blocks until its start function has returned, and raises if that fails.
---@param name string
---@param ... string|number its `...`, as strings split at spaces
---@return integer? address nil if the service exits while it is starting
function skynet.newservice(name, ...)
  return skynet.call(".launcher", "lua", "LAUNCH", "snlua", text(name, "a service's name"), ...)
end

---Blocks.
---@param command string
---@param first any a name, or true and then a name
---@return integer
local function ask_manager(command, first, ...)
  local address, problem
  if first == true then
    address, problem = skynet.call(".service", "lua", "G" .. command, ...)
  else
    address, problem = skynet.call(".service", "lua", command, first, ...)
  end
  return address or error(problem, 2)
end

---The node's one instance of a service, which the first caller launches. Blocks until it has started.
---@param ... string|number|boolean optionally true for the network-wide instance, the name, then the arguments
---@return integer address
function skynet.uniqueservice(...)
  return ask_manager("LAUNCH", ...)
end

---Blocks until somebody has launched that unique service.
---@param ... string|boolean optionally true for the network-wide instance, then the name
---@return integer address
function skynet.queryservice(...)
  return ask_manager("QUERY", ...)
end

---@param address any
---@return string # an integer as ":%08x", and anything else through `tostring`
function skynet.address(address)
  return type(address) == "number" and (":%08x"):format(address) or tostring(address)
end

---@param name string ".name"
---@return integer? address
function skynet.localname(name)
  return core.addresscommand("QUERY", text(name, "a name"))
end

---@param key string
---@return string?
function skynet.getenv(key)
  return (core.command("GETENV", text(key, "a key")))
end

---Sets a key for the whole node. Raises if it is set already.
---@param key string without spaces
---@param value string|number
function skynet.setenv(key, value)
  key, value = text(key, "a key"), text(value, "a value")
  if key:find " " then error("a key cannot hold a space: " .. key, 2) end
  if core.command("GETENV", key) then error("Can't setenv exist key : " .. key, 2) end
  core.command("SETENV", key .. " " .. value)
end

---Limits the service's heap. It works once, from the main chunk.
---@param bytes number
function skynet.memlimit(bytes)
  host.set_memory_limit(math.floor(bytes))
  skynet.memlimit = nil
end

---- Messages ----

---Adds a message type. Raises if its name or its id is taken.
---@param class skynet.Protocol
function skynet.register_protocol(class)
  local name, id = class.name, class.id
  if type(name) ~= "string" or type(id) ~= "number" or id < 0 or id > 255 or id % 1 ~= 0 then
    error("a protocol needs a name, and an id from 0 to 255", 2)
  end
  local taken = proto[name] or proto[id]
  if taken then error(("the protocol %s (%d) is already registered"):format(taken.name, taken.id), 2) end
  proto[name], proto[id] = class, class
end

---Sets a protocol's handler, if one is given. Each request runs it in a coroutine of its own.
---@param key skynet.ProtocolKey
---@param handler? fun(session: integer, source: integer, ...) may block
---@return function? previous
function skynet.dispatch(key, handler)
  if not handler then return proto[key] and proto[key].dispatch end
  local class = protocol(key)
  local previous = class.dispatch
  class.dispatch = handler
  return previous
end

---Sends with a chosen source and session. Passing on the request in hand makes it the receiver's to answer.
---@param address skynet.Address
---@param source integer 0 for this service
---@param key skynet.ProtocolKey
---@param ... any the session, then a string or a pointer and a size
---@return integer? session nothing if there is no such service
function skynet.redirect(address, source, key, ...)
  return core.redirect(address, source, protocol(key).id, ...)
end

---A set of calls that run side by side.
---@param first? skynet.Request
---@return skynet.RequestSet
function skynet.request(first)
  return require "skyloom.private.request_set"(first)
end

function fallbacks.request(_, source, message, size, key)
  skynet.error(("Unknown request (%s) from :%08x: %q"):format(key, source, core.tostring(message, math.min(size, 200))))
end

function fallbacks.response(session, source)
  skynet.error(("Unknown session : %d from :%08x"):format(session, source))
end

---Replaces what gets a message that was sent, not called, and has no handler.
---@param handler fun(session: integer, source: integer, message: lightuserdata, size: integer, key: skynet.ProtocolKey)
---@return function previous
function skynet.dispatch_unknown_request(handler)
  local previous = fallbacks.request
  fallbacks.request = handler
  return previous
end

---Replaces what gets a reply that nobody waits for.
---@param handler fun(session: integer, source: integer, message: lightuserdata, size: integer)
---@return function previous
function skynet.dispatch_unknown_response(handler)
  local previous = fallbacks.response
  fallbacks.response = handler
  return previous
end

---- Time and coroutines ----

---Blocks until the messages that are already waiting have been handled.
---@return "BREAK"? woken
function skynet.yield()
  return host.sleep(0)
end

---@return integer # the Unix second in which the node started
function skynet.starttime()
  host.start_time = host.start_time or core.intcommand "STARTTIME"
  return host.start_time
end

---@return number # Unix time to a hundredth of a second. It does not follow changes of the system's clock.
function skynet.time()
  return core.now() / 100 + skynet.starttime()
end

---Cancels a coroutine that is forked or blocked, and fails the call that it was serving.
---@param which thread|string a coroutine, or a pattern for its `tostring`
---@return thread? killed
function skynet.killthread(which)
  return require("skyloom.private.debug.tasks").kill(which)
end

---- Inspection ----

---Sets what answers the debug protocol's INFO request.
---@param describe fun(...): ... may block
function skynet.info_func(describe)
  host.describe = describe
end

---"mqlen" counts the messages that wait, and "message" those handled. "cpu" is the running seconds in all, and "time"
---those in this message. "endless" is 1 once after the monitor has reported the service.
---@param what "mqlen"|"message"|"cpu"|"time"|"endless"
---@return number
function skynet.stat(what)
  return core.intcommand("STAT", text(what, "a statistic's name")) or 0
end

---@return number # how many messages are waiting
function skynet.mqlen()
  return skynet.stat "mqlen"
end

---@return boolean # whether the monitor has reported this service since the last time it asked
function skynet.endless()
  return skynet.stat "endless" == 1
end

---Describes the coroutines that are blocked.
---@param which? table|integer|thread|"init" nothing: their number; a table: it is filled with their tracebacks;
---a session or "init": that one's traceback; a coroutine: its session
---@return any
function skynet.task(which)
  return require("skyloom.private.debug.tasks").describe(which)
end

---@return table<string, string> # the distinct tracebacks of the blocked coroutines, by count and sessions
function skynet.uniqtask()
  return require("skyloom.private.debug.tasks").grouped()
end

---Makes `task` show where each timer was set.
---@param on boolean
function skynet.trace_timeout(on)
  skynet.timeout = require("skyloom.private.debug.tasks").trace_timeouts(on)
end

---Starts tracing this coroutine. Its tag follows its calls, and each step is logged.
---@param note? string
function skynet.trace(note)
  local tag = host.trace_tag() or host.trace_tag(true)
  if tag then core.trace(tag, note and "trace " .. note or "trace") end
end

---@return string? # this coroutine's trace tag
function skynet.tracetag()
  return host.trace_tag()
end

---A `rawcall` that is traced under `tag`. Blocks.
---@param tag string
---@param ... any the arguments of `rawcall`
---@return lightuserdata reply
---@return integer size
function skynet.tracecall(tag, ...)
  local own = host.trace_tag() or false
  local _ <close> = setmetatable({}, { __close = function() host.trace_tag(own) end })
  host.trace_tag(tag)
  return host.rawcall(...)
end

skynet.register_protocol { name = "lua", id = skynet.PTYPE_LUA, pack = core.pack, unpack = core.unpack }
skynet.register_protocol { name = "response", id = skynet.PTYPE_RESPONSE }
skynet.register_protocol { name = "error", id = skynet.PTYPE_ERROR }
skynet.register_protocol {
  name = "debug", id = skynet.PTYPE_DEBUG, pack = core.pack, unpack = core.unpack,
  dispatch = function(_, _, ...) return require("skyloom.private.debug.protocol").handle(...) end,
}

return skynet
