-- From an entity's notices to its client's pushes, each once and in order. The entity is asked to fill any gap.
local skynet = require "skynet"
local batch = require "skyloom.private.entity.batch"
local connections = require "skyloom.private.gateway.connections"
local directory = require "skyloom.private.entity.directory"
local host = require "skyloom.private.host"
local log = require "skyloom.private.entity.log"
local names = require "skyloom.private.entity.names"

local by_number, prefetch_all, say, unpack = connections.by_number, host.prefetch_all, connections.say, skynet.unpack

local NOTICE_WIDTH <const> = batch.WIDTH
local MAX_HELD <const> = 1024 * NOTICE_WIDTH
local NOTHING_FURTHER <const> = {}

local pushes = {}

---@param stream integer
---@return string
function pushes.stream_text(stream)
  return ("%x"):format(stream)
end

---@param connection skyloom.GatewayConnection
---@param stream integer
---@param last integer
local function reload(connection, stream, last)
  connection.stream, connection.pushed = stream, last
  say(connection, "reload", pushes.stream_text(stream), last)
end

---@param connection skyloom.GatewayConnection
---@param push string its packed name and values
local function send_next(connection, push)
  local number = connection.pushed + 1
  connection.pushed = number
  local problem = say(connection, "push", number, unpack(push))
  if not problem then return end
  log("%s: the push %s cannot be sent: %s", names.label(connection.key), names.quote((unpack(push))), problem)
  reload(connection, connection.stream, number)
end

---Takes what the entity's `catch_up` gave, and then the notices that have come meanwhile.
---@param connection skyloom.GatewayConnection
---@param stream integer
---@param last integer
---@param missed string[]|false
function pushes.catch_up(connection, stream, last, missed)
  local held, has_missed = connection.held, connection.has_missed
  if not held then return end
  connection.held, connection.has_missed = nil, nil
  if not missed then reload(connection, stream, last) end
  for _, push in ipairs(missed or {}) do send_next(connection, push) end
  pushes.take_notices(held)
  if has_missed then pushes.sync(connection) end
end

---Blocks.
---@param connection skyloom.GatewayConnection
---@param seen integer?
---@return boolean ok
---@return string payload
local function ask(connection, seen)
  local arguments = skynet.packstring(connection.stream, connection.pushed, seen)
  local ok, payload, code = directory.call(connection.host, connection.key, "@sync", arguments, {
    generation = connection.generation,
  })
  if code == "replaced" then connections.disown(connection) end
  return ok, payload
end

---Blocks.
---@param connection skyloom.GatewayConnection
local function mend_gap(connection)
  local ok, payload = ask(connection)
  if ok then return pushes.catch_up(connection, unpack(payload)) end
  -- The next push or heartbeat finds the gap again.
  connection.held, connection.has_missed = nil, nil
end

---@param connection skyloom.GatewayConnection
function pushes.sync(connection)
  if connection.held or connection.phase == "closed" then return end
  connection.held = {}
  skynet.fork(mend_gap, connection)
end

---Tells the entity that its client is there, and what it has. This also finds a loss that no later push has shown.
---Blocks.
---@param connection skyloom.GatewayConnection
---@param seen integer
function pushes.acknowledge(connection, seen)
  local ok, payload = ask(connection, seen)
  if not ok then return end
  local stream, last = unpack(payload)
  if stream ~= connection.stream or last > connection.pushed then pushes.sync(connection) end
end

---@param connection skyloom.GatewayConnection
---@param stream integer
---@param number integer
---@param push string
local function take_push(connection, stream, number, push)
  local held = connection.held
  if held and #held >= MAX_HELD then
    connection.has_missed = true
  elseif held then
    table.move({ connection.number, stream, number, push }, 1, NOTICE_WIDTH, #held + 1, held)
  elseif stream == connection.stream and number == connection.pushed + 1 then
    send_next(connection, push)
  elseif stream ~= connection.stream or number > connection.pushed then
    pushes.sync(connection)
  end
end

---From another node it can overtake the answer to the login, and must stay behind the pushes that wait for that.
---@param connection skyloom.GatewayConnection
---@param code string
---@param reason string
local function take_bye(connection, code, reason)
  local held = connection.phase == "login" and connection.held
  if not held then return connections.wind_down(connection, code, reason) end
  table.move({ connection.number, "bye", code, reason }, 1, NOTICE_WIDTH, #held + 1, held)
end

---What the notices that are not pushes do, by the word that they have in place of a stream.
---@type table<any, fun(connection: skyloom.GatewayConnection, subject: string, reason: string)>
local VERBS <const> = {
  bye = take_bye,
  dropped = function(connection, method, reason) say(connection, "dropped", method, "busy", reason) end,
}

---@param list any[] as `skyloom.private.entity.host.notices` sends them
function pushes.take_notices(list)
  prefetch_all(list, NOTICE_WIDTH, NOTHING_FURTHER, by_number)
  for at = 1, #list, NOTICE_WIDTH do
    local connection, stream = by_number[list[at]], list[at + 1]
    if connection and VERBS[stream] then
      VERBS[stream](connection, list[at + 2], list[at + 3])
    elseif connection then
      take_push(connection, stream, list[at + 2], list[at + 3])
    end
  end
end

return pushes
