-- Carries this node's requests to one other node. Its "lua" messages are envelopes; see the `wire` library.
local skynet = require "skynet"
local driver = require "skynet.socketdriver"
local socket = require "skynet.socket"
local await_silence = require "skyloom.private.cluster.pulse"
local backlog = require "skyloom.private.cluster.backlog"
local calls = require "skyloom.private.cluster.calls"
local handshake = require "skyloom.private.cluster.handshake"
local relay = require "skyloom.private.cluster.relay"
local settings = require "skyloom.private.cluster.settings"
local wire = require "skyloom.private.cluster.wire"

local MAX_SESSION <const> = 0x7fffffff
---Every node answers a name query, Skynet's too.
local PROBE <const> = skynet.packstring(0, nil, "")

local node = table.concat({ ... }, " ")
local awaited = calls.awaited

---@class skyloom.Connection: skyloom.Watched
---@field link skyloom.Link
---@field flush_soon fun()
---@field probe integer? the session of the last probe
---@field has_logged boolean?

---@type string|false|nil, boolean
local address, nowaiting = nil, false
---@type skyloom.Connection?
local connection
---@type function? the latest attempt to connect, while it lasts
local attempt
local next_session, last_logged = 1, nil
---@type table<integer, string> the trace tag for a service's next call, which is right behind it
local tags = {}
local process_name

---@param problem string
---@return string
local function about_node(problem)
  return ("cluster node %s%s %s"):format(node, address and (" (%s)"):format(address) or "", problem)
end

---Logs a reason once, however many requests it stops.
---@param reason string
local function report(reason)
  if reason ~= last_logged then skynet.error(reason) end
  last_logged = reason
end

---- Writing ----

---@param to skyloom.Connection
---@param call skyloom.Call|true|nil true for a probe
---@param tag string?
---@param envelope string|lightuserdata
---@param size integer?
local function write(to, call, tag, envelope, size)
  local session = next_session
  while awaited[session] do session = session % MAX_SESSION + 1 end
  local following = session % MAX_SESSION + 1
  if tag then
    process_name = process_name or wire.process_name()
    if tag:sub(1, 1) ~= "(" then tag = ("(%s-%s-%d)%s"):format(process_name, node, following, tag) end
    wire.write_trace(to.link, tag)
  end
  if wire.write_request(to.link, session, call ~= nil, envelope, size) then next_session = following end
  if call == true then
    to.probe = session
  elseif call then
    call.wire_session, awaited[session] = session, call
  end
  to.flush_soon()
end

---@param call skyloom.Call? nil for a send
---@param reason string
local function refuse(call, reason)
  if call then calls.fail(call, reason) else report("sends are dropped: " .. reason) end
end

---@param reason string
local function fail_held(reason)
  for _, request in ipairs(backlog.take()) do refuse(request.call, reason) end
end

---- The connection ----

---@param ended skyloom.Connection
---@param problem string
local function disconnect(ended, problem)
  if not ended.is_open then return end
  ended.is_open, connection = false, nil
  local reason = about_node(problem)
  report(reason)
  calls.fail_awaited(reason)
  wire.flush(ended.link)
  driver.close(ended.id)
end

---Blocks until the connection ends, if it is watched for silence.
---@param id integer
local function use(id)
  local link = wire.link(id, settings.max_bytes)
  ---@type skyloom.Connection
  local new = { id = id, link = link, flush_soon = relay.flusher(link), is_open = true, was_heard = false }
  connection, last_logged = new, nil
  socket.onclose(id, function()
    disconnect(new, "has closed the connection")
    socket.close(id)
  end)
  for _, request in ipairs(backlog.take()) do write(new, request.call, request.tag, request.envelope) end
  local ticks = settings.silence_ticks
  if ticks and await_silence(new, ticks, function() write(new, true, nil, PROBE) end) then
    driver.shutdown(id)
    disconnect(new, ("has been silent for %d ms"):format(ticks * 10))
  end
end

---Blocks.
---@param endpoint string
---@return integer? id
---@return string? problem
local function dial(endpoint)
  local called, id, problem = pcall(socket.open, endpoint, nil, settings.connect_ticks)
  if not called then return nil, tostring(id) end
  if not id then return nil, problem end
  driver.nodelay(id)
  socket.timeout(id, settings.connect_ticks)
  problem = settings.secret and handshake.dial(id, settings.secret)
  if not problem and not socket.disconnected(id) then return id end
  socket.close(id)
  return nil, problem or "it closed the connection"
end

---Connects for the held requests, or fails them, or leaves them to wait for a reload.
local function settle_held()
  if backlog.is_empty() or attempt then return end
  if address == false then return fail_held(about_node "is marked down") end
  if not address then return nowaiting and fail_held(about_node "is not in the node list") end
  local endpoint = address
  local function connect()
    local id, problem = dial(endpoint)
    if attempt ~= connect then return id and socket.close(id) end
    attempt = nil
    if id then use(id) else fail_held(about_node("cannot be reached: " .. problem)) end
  end
  attempt = connect
  skynet.timeout(0, connect)
end

---- Messages ----

---@type skyloom.Shortcut
local function request(envelope, size, session, source)
  local ticks, call, tag = wire.time_limit(envelope, size), nil, nil
  if session ~= 0 then
    call = calls.begin(source, session, ticks or settings.call_ticks)
    tag, tags[source] = tags[source], nil
  end
  if connection then
    write(connection, call, tag, envelope, size)
  elseif backlog.add { envelope = skynet.tostring(envelope, size), call = call, tag = tag } then
    settle_held()
  else
    refuse(call, about_node "is not connected, and cluster_max_bytes of requests wait for it")
  end
  return true
end

---@type skyloom.Shortcut
local function announce_tag(tag, size, _, source)
  tags[source] = skynet.tostring(tag, size)
  return true
end

local REFUSALS <const> = {
  inconsistent = "sent a reply whose parts do not add up", ["too large"] = "sent a reply that passes cluster_max_bytes",
}

---@type skyloom.Shortcut
local function receive(event, size)
  local from = connection
  if not from or not relay.feed(from.link, from.id, event, size) then return false end
  from.was_heard = true
  for payload, what, session in wire.next_response, from.link do
    local call = awaited[session]
    if what == "malformed" then
      disconnect(from, "sent a malformed response")
      break
    elseif call and what == "success" then
      calls.answer(call, payload)
    elseif call then
      calls.fail(call, REFUSALS[what] and about_node(REFUSALS[what]) or payload)
    elseif session ~= from.probe and not from.has_logged then
      from.has_logged = true
      local text = what == "failure" and ": " .. relay.quote(payload) or ""
      skynet.error(about_node(("answered session %d, which nobody waits for%s"):format(session, text)))
    end
  end
  return true
end

---@param new_address string|false|nil
---@param new_nowaiting boolean
local function reload(_, _, new_address, new_nowaiting)
  if new_address ~= address then
    if connection then disconnect(connection, new_address and "has moved" or "is marked down") end
    attempt = nil
  end
  address, nowaiting = new_address, new_nowaiting
  settle_held()
end

relay.start({
  [skynet.PTYPE_LUA] = request, [skynet.PTYPE_TRACE] = announce_tag, [skynet.PTYPE_SOCKET] = receive,
}, function() skynet.dispatch("system", reload) end)
