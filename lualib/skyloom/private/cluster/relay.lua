-- What the cluster's senders, agents and proxies share. They pass messages on as bytes, without a coroutine for each.
local skynet = require "skynet"
local core = require "skynet.core"
local driver = require "skynet.socketdriver"
local host = require "skyloom.private.host"
local wire = require "skyloom.private.cluster.wire"

local DATA_EVENT <const> = 1

local relay = {}

-- `clusterd` gives its orders in a protocol of their own, since every "lua" message is for passing on.
skynet.register_protocol { name = "system", id = skynet.PTYPE_SYSTEM, pack = skynet.pack, unpack = skynet.unpack }

---@alias skyloom.Shortcut fun(message: lightuserdata, size: integer, session: integer, source: integer): boolean?

---Like `skynet.start`, but a message first goes to the shortcut for its type, and no further if that gives true.
---@param shortcuts table<integer, skyloom.Shortcut> they cannot block, and what they fork or wake waits for a message
---@param start fun() may block
function relay.start(shortcuts, start)
  local dispatch = skynet.dispatch_message
  core.callback(function(kind, message, size, session, source)
    local shortcut = shortcuts[kind]
    if shortcut and shortcut(message, size, session, source) then return end
    dispatch(kind, message, size, session, source)
  end)
  host.starter(host.timeout(0, function() skynet.init_service(start) end))
end

---Gives `link` the bytes of a socket event, if it is data from socket `id`, and tells whether it was.
---@param link skyloom.Link
---@param id integer
---@param event lightuserdata
---@param event_size integer
---@return boolean
function relay.feed(link, id, event, event_size)
  local kind, from, size, data = driver.unpack(event, event_size)
  if kind ~= DATA_EVENT or from ~= id then return false end
  wire.feed(link, data --[[@as lightuserdata]], size)
  return true
end

---Gives a function that has `link` flushed after the messages now in the mailbox, so that they share a system call.
---@param link skyloom.Link
---@return fun() flush_soon
function relay.flusher(link)
  local is_due = false
  local function flush()
    is_due = false
    wire.flush(link)
  end
  return function()
    if is_due then return end
    is_due = true
    skynet.timeout(0, flush)
  end
end

---@param text string from a peer
---@return string # short, and on one line
function relay.quote(text)
  return (("%q"):format(text:sub(1, 200)):gsub("\n", "n"))
end

return relay
