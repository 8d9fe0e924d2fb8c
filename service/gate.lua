-- The stock gate. It reports connections to a watchdog, and sends their packets there or to an agent.
local skynet = require "skynet"
local core = require "skynet.core"
local gateserver = require "snax.gateserver"
local netpack = require "skynet.netpack"

local PTYPE_CLIENT <const> = 3

---@class skyloom.Route
---@field agent integer?
---@field client integer? the source that its packets have

---@type table<integer, skyloom.Route>
local routes = {}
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
    return (commands[name] or error(("unknown command %s"):format(name), 0))(...)
  end,
}
