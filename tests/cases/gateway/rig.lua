-- What the gateway's tests share: gateways, clients that record what they hear, and bare connections.
local skynet = require "skynet.manager"
local check = require "check"
local client = require "skyloom.gateway.client"
local dial = require "skyloom.private.ports.dial"
local Line = require "skyloom.private.gateway.line"
local directory = require "skyloom.private.entity.directory"
local entity = require "skyloom.entity"
local values = require "skyloom.private.gateway.values"

local PATIENCE_S = 20

local rig = {}

function rig.eventually(look, what)
  return check.eventually(look, what, PATIENCE_S)
end

function rig.hero(id)
  return entity.ref("hero", id)
end

function rig.options(changes)
  local options = {
    tcp = "127.0.0.1:0", websocket = "127.0.0.1:0", entity = "hero", messages_per_s = 100000,
    allow = { "run", "read", "poke", "earn", "get", "echo", "step" },
    authenticate = function(credentials) return credentials, "who are you?" end,
  }
  for name, value in pairs(changes or {}) do options[name] = value end
  return options
end

local function addresses(ports)
  rig.eventually(function() return entity.status().ready end)
  return "tcp://127.0.0.1:" .. ports.tcp_port, "ws://127.0.0.1:" .. ports.websocket_port
end

-- Makes this service a gateway, and gives its TCP and WebSocket addresses.
function rig.start(changes)
  return addresses(require("skyloom.gateway").start(rig.options(changes)))
end

-- The same in a service of its own, whose address comes third.
function rig.spawn(changes)
  local service = skynet.newservice "gateway_service"
  local tcp, ws = addresses(skynet.call(service, "lua", changes))
  return tcp, ws, service
end

-- Gives the client, and what its callbacks have got, in order.
function rig.connect(address, credentials, options)
  local heard = { push = {}, reload = {}, dropped = {}, connect = {}, disconnect = {}, close = {} }
  options = options or {}
  for name, list in pairs(heard) do
    options["on_" .. name] = function(...) list[#list + 1] = { ... } end
  end
  options.addresses, options.credentials = type(address) == "table" and address or { address }, credentials
  return assert(client.connect(options)), heard
end

function rig.await(list, count)
  rig.eventually(function() return #list >= count end, count .. " items")
  return list
end

function rig.await_visits(id, visits)
  rig.eventually(function() return #rig.hero(id):get().visits >= #visits end, "the visits")
  check.eq(rig.hero(id):get().visits, visits)
end

-- Waits until the hosts hold so many calls.
function rig.await_unanswered(count)
  rig.eventually(function()
    local total = 0
    for _, host in ipairs(directory.manifest().hosts) do
      total = total + select(2, skynet.call(host, "lua", "count"))
    end
    return total >= count
  end, "the calls")
end

-- A handler that runs `rig.BLOCK` waits until `gate.release` is called.
rig.BLOCK = "skynet.call('.gate', 'lua') "

function rig.gate()
  local blocked, gate = {}, {}
  skynet.register ".gate"
  skynet.dispatch("lua", function() blocked[#blocked + 1] = skynet.response() end)
  function gate.await() rig.await(blocked, 1) end
  function gate.release() table.remove(rig.await(blocked, 1), 1)(true) end
  return gate
end

---- Bare connections ----

local Bare = {}
Bare.__index = Bare

function Bare:say(...)
  self.line:send(assert(values.encode(...)))
end

-- The next message, or the next but for pings.
function Bare:hear(with_pings)
  local message = self.line:receive(PATIENCE_S * 100)
  if message[1] == "ping" and not with_pings then return self:hear() end
  return message
end

function Bare:expect(...)
  check.eq(self:hear(), { ... })
end

-- It must be told `bye` with this code, and be closed.
function Bare:ends(code, pattern)
  local message = self:hear()
  check.eq({ message[1], message[2] }, { "bye", code }, message[3])
  check.ok(message[3]:find(pattern or ""), message[3])
  local problem = check.fails(self.hear, self)
  check.ok(not problem:find "timeout", problem)
  self:close()
end

function Bare:close()
  self.line:close()
end

function rig.dial(address)
  return setmetatable({ line = Line.open(dial.parse(address), PATIENCE_S * 100) }, Bare)
end

-- Gives the connection, and its stream.
function rig.login(address, id, session, attempt, ...)
  local bare = rig.dial(address)
  bare:say("login", 1, id, session or "session-1", attempt or 1, ...)
  local welcome = bare:hear()
  check.eq({ welcome[1], welcome[2] }, { "welcome", id }, welcome[3])
  return bare, welcome[3]
end

return rig
