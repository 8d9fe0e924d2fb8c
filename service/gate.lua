-- The stock gate. It reports connections to a watchdog, and sends their packets there or to an agent.
local skynet = require "skynet"
local core = require "skynet.core"
local driver = require "skynet.socketdriver"
local host = require "skyloom.private.host"
local gateserver = require "snax.gateserver"
local netpack = require "skynet.netpack"
local refuse_command = require("skyloom.private.commands").refuse

local PTYPE_CLIENT <const> = 3
---A connection is not read while this many messages wait for the service that gets its packets.
local MAX_BACKLOG <const> = 1024
local PACKETS_PER_CHECK <const> = 32

---@class skyloom.Route
---@field agent integer?
---@field client integer? the source that its packets have
---@field packets integer?

---@type table<integer, skyloom.Route>
local routes = {}
---@type table<integer, true>
local paused = {}
---@type integer
local watchdog

skynet.register_protocol { name = "client", id = PTYPE_CLIENT }

---@param event string
---@param id integer
local function report(event, id, ...)
  skynet.send(watchdog, "lua", "socket", event, id, ...)
end

---@param id integer
---@param route skyloom.Route
local function open(id, route)
  if not routes[id] then error(("the gate has no connection %s"):format(id), 0) end
  routes[id] = route
  gateserver.openclient(id)
end

---Keeps one client from filling a mailbox faster than it is emptied.
---@param id integer
---@param receiver integer
local function throttle(id, receiver)
  if paused[id] or host.backlog(receiver) < MAX_BACKLOG then return end
  paused[id] = true
  driver.pause(id)
  skynet.fork(function()
    repeat skynet.sleep(1) until host.backlog(receiver) < MAX_BACKLOG
    paused[id] = nil
    gateserver.openclient(id)
  end)
end

local commands = {}

function commands.accept(_, id)
  open(id, {})
end

function commands.forward(source, id, client, agent)
  open(id, { agent = agent or source, client = client or 0 })
end

function commands.kick(_, id)
  gateserver.closeclient(id)
end

gateserver.start {
  open = function(source, options)
    watchdog = rawget(options, "watchdog") or source
    return options.address, options.port
  end,
  connect = function(id, address)
    routes[id] = {}
    report("open", id, address)
  end,
  message = function(id, packet, size)
    local route = routes[id]
    route.packets = (route.packets or 0) + 1
    if route.packets % PACKETS_PER_CHECK == 0 then throttle(id, route.agent or watchdog) end
    if not route.agent then return report("data", id, netpack.tostring(packet, size)) end
    core.redirect(route.agent, route.client, PTYPE_CLIENT, id, packet, size)
  end,
  disconnect = function(id)
    routes[id] = nil
    report("close", id)
  end,
  error = function(id, text)
    routes[id] = nil
    report("error", id, text)
  end,
  warning = function(id, kib) report("warning", id, kib) end,
  command = function(name, ...)
    return (commands[name] or refuse_command(name))(...)
  end,
}
