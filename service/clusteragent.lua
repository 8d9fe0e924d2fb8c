-- Serves the requests of one connection from another node.
local skynet = require "skynet"
local core = require "skynet.core"
local driver = require "skynet.socketdriver"
local socket = require "skynet.socket"
local relay = require "skyloom.private.cluster.relay"
local settings = require "skyloom.private.cluster.settings"
local wire = require "skyloom.private.cluster.wire"

local send, write_response, LUA = core.send, wire.write_response, skynet.PTYPE_LUA

local MAX_UNANSWERED <const> = 1 << 20
---Unpacking can take far more memory than its input.
local MAX_QUERY_BYTES <const> = 4096
local AT <const> = ("@"):byte()
---Each begins with Skynet's words.
local REFUSALS <const> = {
  inconsistent = "Invalid large req", ["too large"] = "Invalid large req: it passes the receiver's cluster_max_bytes",
}

local peer = ...
---@type integer, skyloom.Link, fun()
local id, link, flush_soon
---@type table<string, integer> by "@name"
local registered = {}
---@type table<integer, integer> the peer's session for each of ours
local unanswered = {}
local unanswered_count, has_logged = 0, false
---@type string? for the next call
local trace_tag

---@param session integer
---@param is_success boolean
---@param message string|lightuserdata
---@param size? integer
local function respond(session, is_success, message, size)
  write_response(link, session, is_success, message, size)
  flush_soon()
end

---@param session integer
---@param payload string
local function answer_query(session, payload)
  local is_sound, name = pcall(skynet.unpack, payload:sub(1, MAX_QUERY_BYTES))
  local address = is_sound and type(name) == "string" and registered["@" .. name]
  if address then respond(session, true, skynet.packstring(address)) else respond(session, false, "name not found") end
end

---@param session integer
---@param target integer|string
---@param payload string
local function call(session, target, payload)
  if unanswered_count >= MAX_UNANSWERED then return respond(session, false, "too many calls are unanswered") end
  if trace_tag then
    skynet.tracelog(trace_tag, "call")
    pcall(send, target, skynet.PTYPE_TRACE, 0, trace_tag)
    trace_tag = nil
  end
  -- It raises for a name such as "-1".
  local is_address, own_session = pcall(send, target, LUA, nil, payload)
  if is_address and own_session then
    unanswered[own_session], unanswered_count = session, unanswered_count + 1
  else
    respond(session, false, "call to invalid address " .. skynet.address(target))
  end
end

---@param is_call boolean
---@param session integer
---@param target integer|string
---@param payload string
local function deliver(is_call, session, target, payload)
  local address = registered[target] or target
  if address == 0 then
    if is_call then answer_query(session, payload) end
  elseif type(address) == "string" and address:byte() == AT then
    trace_tag = nil
    respond(session, false, "Invalid name")
  elseif is_call then
    call(session, address, payload)
  else
    pcall(send, address, LUA, 0, payload)
  end
end

---@type skyloom.Shortcut
local function receive(event, size)
  if not relay.feed(link, id, event, size) then return false end
  for payload, what, session, target in wire.next_request, link do
    if target then
      deliver(what == "call", session, target, payload)
    elseif what == "trace" then
      trace_tag = payload:gsub("%c", " ") -- it goes in the log
    elseif what ~= "malformed" then
      respond(session, false, REFUSALS[what])
    elseif not has_logged then
      has_logged = true
      skynet.error(("cluster: %s sent a malformed request; it and any more are dropped"):format(peer))
    end
  end
  return true
end

---@param is_success boolean
---@return skyloom.Shortcut
local function pass_back(is_success)
  return function(message, size, own_session)
    local session = unanswered[own_session]
    if not session then return false end
    unanswered[own_session], unanswered_count = nil, unanswered_count - 1
    if is_success or size > 0 then
      respond(session, is_success, message, size)
    else
      respond(session, false, "the service ended, or gave no reason")
    end
    return true
  end
end

---`clusterd`'s call, which fails when this service ends with its connection. Blocks.
---@param socket_id integer
---@param addresses table<string, integer>
local function serve(_, _, socket_id, addresses)
  if id then error("this agent has its connection", 0) end
  skynet.response()
  for name, address in pairs(addresses) do registered["@" .. name] = address end
  id, link = socket_id, wire.link(socket_id, settings.max_bytes)
  flush_soon = relay.flusher(link)
  driver.nodelay(id)
  socket.onclose(id, function()
    wire.flush(link)
    skynet.exit()
  end)
  socket.start(id)
end

relay.start({
  [skynet.PTYPE_SOCKET] = receive, [skynet.PTYPE_RESPONSE] = pass_back(true), [skynet.PTYPE_ERROR] = pass_back(false),
}, function()
  skynet.dispatch("lua", serve)
  skynet.dispatch("system", function(_, _, name, address) registered["@" .. name] = address end)
end)
