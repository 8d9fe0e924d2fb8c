-- The frame of a gate: it listens, counts connections, and cuts their bytes into packets for a table of handlers.
local skynet = require "skynet"
local driver = require "skynet.socketdriver"
local netpack = require "skynet.netpack"
local refuse_command = require("skyloom.private.commands").refuse

---@class snax.GateHandlers each runs in a coroutine, and may block
---@field connect fun(id: integer, address: string)
---@field message fun(id: integer, packet: lightuserdata, size: integer) must free the packet or pass it on
---@field open? function takes the source and the snax.GateOptions; its results answer the "open" request
---@field disconnect? fun(id: integer) `closeclient` is still needed afterwards
---@field error? fun(id: integer, text: string) the connection is gone; without this, `disconnect` is called
---@field warning? fun(id: integer, kib: integer)
---@field command? fun(name: string, source: integer, ...): ... answers any other request
---@field embed? boolean only install the handlers, in a service that has been started

---@class snax.GateOptions
---@field address? string by default "0.0.0.0"
---@field port integer
---@field maxclient? integer by default 1024; the connection that would reach it is dropped
---@field nodelay? boolean
---@field backlog? integer

---@type integer?
local listener
---True for a connection whose packets are wanted, and false for one that the peer has closed but the gate has not.
---@type table<integer, boolean>
local clients = setmetatable({}, { __gc = function(open)
  for id in pairs(open) do driver.close(id) end
  if listener then driver.close(listener) end
end })

local gateserver = {}

---Starts reading a connection.
---@param id integer
function gateserver.openclient(id)
  if clients[id] then driver.start(id) end
end

---Closes a connection after what has been written to it. None of its packets is handled afterwards.
---@param id integer
function gateserver.closeclient(id)
  if clients[id] == nil then return end
  clients[id] = nil
  driver.close(id)
end

---@param handlers snax.GateHandlers
function gateserver.start(handlers)
  local on_message = handlers.message
  if not on_message or not handlers.connect then error("a gate needs the handlers connect and message", 2) end
  ---@type userdata?, snax.GateOptions, thread?
  local queue, options, opener
  ---The connections that count against `maxclient`.
  local counted, count = {}, 0
  local events, requests, note_count = {}, {}, require("skyloom.private.collector").on_halving()

  ---@param id integer
  local function uncount(id)
    counted[id], count = nil, count - 1
    note_count(count)
  end

  function events.data(id, packet, size)
    if clients[id] then return on_message(id, packet, size) end
    driver.drop(packet, size)
  end

  -- A handler may block or raise, so a fork stands by to go on with the packets behind it.
  function events.more()
    local id, packet, size = netpack.pop(queue)
    if id then skynet.fork(events.more) end
    while id do
      events.data(id, packet, size)
      id, packet, size = netpack.pop(queue)
    end
  end

  function events.open(id, address)
    if count + 1 >= (options.maxclient or 1024) then return driver.shutdown(id) end
    if options.nodelay then driver.nodelay(id) end
    clients[id], counted[id], count = true, true, count + 1
    handlers.connect(id, address)
  end

  function events.close(id)
    if not counted[id] then return end
    uncount(id)
    if clients[id] then clients[id] = false end
    if handlers.disconnect then handlers.disconnect(id) end
  end

  function events.error(id, text)
    clients[id] = nil
    if not handlers.error or not counted[id] then return events.close(id) end
    uncount(id)
    handlers.error(id, text)
  end

  function events.warning(id, kib)
    if handlers.warning then handlers.warning(id, kib) end
  end

  function events.init(id, ip, port)
    if id ~= listener or not opener then return end
    options.address, options.port = ip, port
    skynet.wakeup(opener)
    opener = nil
  end

  ---Blocks.
  ---@return any ...
  function requests.open(source, given)
    if listener then error("the gate is open already", 0) end
    listener = driver.listen(given.address or "0.0.0.0", given.port, given.backlog)
    options, opener = given, coroutine.running()
    repeat skynet.wait() until not opener
    driver.start(listener)
    if handlers.open then return handlers.open(source, options) end
  end

  function requests.close()
    if listener then driver.close(listener) end
    listener = nil
  end

  skynet.register_protocol {
    name = "socket", id = skynet.PTYPE_SOCKET,
    unpack = function(message, size) return netpack.filter(queue, message, size) end,
    dispatch = function(_, _, same_queue, event, ...)
      queue = same_queue
      if event then return events[event](...) end
    end,
  }
  skynet.dispatch("lua", function(_, source, name, ...)
    if requests[name] then
      skynet.retpack(requests[name](source, ...))
    else
      skynet.retpack((handlers.command or refuse_command(name))(name, source, ...))
    end
  end)
  if not handlers.embed then skynet.start(function() end) end
end

return gateserver
