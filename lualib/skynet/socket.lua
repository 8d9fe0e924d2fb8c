-- TCP and UDP in a blocking style. A service *holds* the sockets that it has opened or started: it gets their events,
-- only it can read them, and they are closed when it ends. Any service may write to any id.
local skynet = require "skynet"
local driver = require "skynet.socketdriver"
local host = require "skyloom.private.host"

local running, isyieldable, wait, wakeup = coroutine.running, coroutine.isyieldable, skynet.wait, skynet.wakeup
local push, pop, readline, readall = driver.push, driver.pop, driver.readline, driver.readall

---A socket that nobody is reading stops receiving at this many unread bytes.
local PAUSE_BYTES <const> = 128 << 10
---Without `socket.limit`, a line or a `readall` may grow to this.
local DEFAULT_LIMIT <const> = 256 << 20
---The driver's buffer functions take a pool, and only look at whether there is one.
local POOL <const> = true

---@class skynet.Socket
---@field id integer
---@field buffer userdata
---@field unread integer
---@field limit integer
---@field open boolean whether more may come
---@field reader thread|false who is waiting for the next event
---@field wanted integer|string|boolean what the reader waits for: a size, a separator, the end (true) or the opening
---@field patience integer? how many ticks a reader may wait
---@field keeps_output boolean? whether queued output is still sent after that
---@field deadline integer? when that runs out for the present reader
---@field alarm integer? when the timer that checks the deadline is due
---@field paused boolean?
---@field timed_out boolean?
---@field overflowed boolean?
---@field closing boolean?
---@field opening boolean?
---@field listening boolean? it listens, and has not been started
---@field text string? of the event that opened or ended it
---@field port integer?
---@field callback function? for each connection or datagram
---@field on_warning function?

---@type table<integer, skynet.Socket>
local sockets = setmetatable({}, { __gc = function(held)
  for id in pairs(held) do driver.close(id) end
end })
---@type table<integer, fun(id: integer)>
local close_callbacks = {}

local socket = {
  write = driver.send, lwrite = driver.lsend, header = driver.header, netstat = driver.info, resolve = driver.resolve,
  sendto = driver.udp_send, udp_address = driver.udp_address,
}

---@param id integer
---@param callback? function
---@return skynet.Socket
local function hold(id, callback)
  sockets[id] = {
    id = id, buffer = driver.buffer(), unread = 0, limit = DEFAULT_LIMIT, open = true, reader = false, wanted = false,
    callback = callback,
  }
  return sockets[id]
end

---@param id integer
---@return skynet.Socket
local function held(id)
  return sockets[id] or error(("socket %s is not held by this service; see socket.start"):format(id), 3)
end

---- Events ----

---@param s skynet.Socket
local function wake(s)
  -- A reader that has been killed no longer holds off the limit and the pause.
  if s.reader and not wakeup(s.reader) then s.reader, s.wanted = false, false end
end

---@param s skynet.Socket
local function pause(s)
  s.paused = true
  driver.pause(s.id, true)
end

---@param s skynet.Socket
local function discard_input(s)
  driver.clear(s.buffer)
  s.unread = 0
end

---@param id integer
---@param text? string
local function ended(id, _, text)
  local s, callback = sockets[id], close_callbacks[id]
  if s then
    s.open, s.opening, s.text = false, false, text
    wake(s)
  end
  close_callbacks[id] = nil
  if callback then callback(id) end
end

---@param id integer
---@param size integer
---@param data lightuserdata
local function received(id, size, data)
  local s = sockets[id]
  if not s or s.overflowed then return driver.drop(data, size) end
  local unread, wanted = push(s.buffer, POOL, data, size), s.wanted
  s.unread = unread
  if type(wanted) == "number" then
    if unread >= wanted then wake(s) end
  elseif unread > s.limit then
    skynet.error(("socket %d is closed: its %d unread bytes pass its limit of %d"):format(id, unread, s.limit))
    s.overflowed = true
    discard_input(s)
    driver.close(id)
  elseif not wanted then
    if unread > PAUSE_BYTES and not s.paused then pause(s) end
  elseif type(wanted) == "string" and readline(s.buffer, nil, wanted) then
    wake(s)
  end
end

---@param id integer
---@param port integer
---@param text string
local function opened(id, port, text)
  local s = sockets[id]
  if s and s.opening then
    s.opening, s.text, s.port = false, text, port
    wake(s)
  end
end

---@param id integer
---@param connection integer
---@param address string
local function accepted(id, connection, address)
  local s = sockets[id]
  if s and s.callback then s.callback(connection, address) else driver.close(connection) end
end

---@param id integer
---@param size integer
---@param data lightuserdata
---@param from string
local function received_datagram(id, size, data, from)
  local s, datagram = sockets[id], skynet.tostring(data, size)
  driver.drop(data, size)
  if s and s.callback then s.callback(datagram, from) end
end

---@param id integer
---@param kib integer
local function warned(id, kib)
  local s = sockets[id]
  if s and s.on_warning then return s.on_warning(id, kib) end
  skynet.error(("WARNING: %d KiB wait to be sent on socket %d"):format(kib, id))
end

local handlers = { received, opened, ended, accepted, ended, received_datagram, warned }

skynet.register_protocol {
  name = "socket", id = skynet.PTYPE_SOCKET, unpack = driver.unpack,
  dispatch = function(_, _, kind, id, number, content, from) return handlers[kind](id, number, content, from) end,
}

---Cuts the connection if its reader's time is up. One timer serves many reads, since timers cannot be cancelled.
---@param id integer
---@param due integer
local function set_alarm(id, due)
  sockets[id].alarm = due
  skynet.timeout(due - skynet.now(), function()
    local s = sockets[id]
    if not s or s.alarm ~= due then return end
    s.alarm = nil
    if not s.reader or not s.patience or not s.deadline then return end
    if s.deadline > skynet.now() then return set_alarm(id, s.deadline) end
    s.timed_out = true
    if s.keeps_output then driver.close(id) else driver.shutdown(id) end
  end)
end

---Blocks until an event may have brought what is `wanted`. Callers check again, since anybody can wake a coroutine.
---@param s skynet.Socket
---@param wanted integer|string|boolean
local function await(s, wanted)
  if s.paused then
    s.paused = false
    driver.start(s.id)
  end
  if s.patience then
    s.deadline = skynet.now() + s.patience
    if not s.alarm or s.alarm > s.deadline then set_alarm(s.id, s.deadline) end
  end
  if isyieldable() then s.reader, s.wanted = running(), wanted end -- otherwise `wait` raises
  wait()
  s.reader, s.wanted = false, false
end

---- Opening and closing ----

---Blocks until the socket has opened or failed.
---@param s skynet.Socket
---@return integer? id
---@return string? problem
local function await_opening(s)
  s.opening = true
  repeat await(s, false) until not s.opening
  if s.open then return s.id end
  sockets[s.id] = nil
  return nil, s.timed_out and "timeout" or s.text or "closed"
end

local Unclaimed <const> = { __close = function(guard)
  if not guard.id then return end
  sockets[guard.id] = nil
  driver.close(guard.id)
end }

---As `await_opening`, for a new socket. If the caller is killed, nobody has the id to close it by. Blocks.
---@param s skynet.Socket
---@return integer? id
---@return string? problem
local function await_new(s)
  local guard <close> = setmetatable({ id = s.id }, Unclaimed)
  local id, problem = await_opening(s)
  guard.id = nil
  return id, problem
end

---Listens, but accepts nothing before `socket.start`. Blocks, and raises "Listen error" on failure.
---@param address string a host, or "host:port"
---@param port? integer 0 picks a free one
---@param backlog? integer
---@return integer id
---@return string ip
---@return integer port
function socket.listen(address, port, backlog)
  local s = hold(driver.listen(address, port, backlog))
  s.listening = true
  await_new(s)
  return s.id, s.text, s.port
end

---Connects. Blocks.
---@param address string a host, or "host:port"
---@param port? integer
---@param ticks? integer a time limit, past which the problem is "timeout"
---@return integer? id
---@return string? problem
function socket.open(address, port, ticks)
  local s = hold(driver.connect(address, port))
  s.patience = ticks and math.ceil(ticks)
  local id, problem = await_new(s)
  s.patience = nil
  if id then return id end
  return nil, problem
end

---Takes a connection, or starts a listener. Blocks.
---@param id integer
---@param accept? fun(id: integer, address: string) for a listener; it runs in its own coroutine for each connection
---@return integer? id
---@return string? problem
function socket.start(id, accept)
  if type(id) ~= "number" then error("a socket id is an integer; a launch argument needs tonumber", 2) end
  local s = sockets[id]
  if s and not s.listening then error(("socket %d is already held by this service"):format(id), 2) end
  driver.start(id)
  s = s or hold(id)
  s.listening, s.callback = false, accept
  return await_opening(s)
end

---Holds a descriptor of the process as a socket. Blocks.
---@param descriptor integer
---@return integer? id
---@return string? problem
function socket.bind(descriptor)
  return await_new(hold(driver.bind(descriptor)))
end

---Holds standard input as a socket. Blocks.
---@return integer? id
---@return string? problem
function socket.stdin()
  return socket.bind(0)
end

local Closing <const> = { __close = function(s)
  s.open, s.opening, sockets[s.id] = false, false, nil
  wake(s)
end }

---Closes a socket that this service holds, after sending what is queued. Blocks until its last events are handled.
---@param id integer
function socket.close(id)
  local s = sockets[id]
  if not s or s.closing then return end
  s.closing = true
  driver.close(id)
  local _ <close> = setmetatable(s, Closing)
  -- The driver has done it already, so every event that there will be is in the mailbox.
  if s.open and select(2, host.running_task()) then skynet.yield() end
end

---Closes a socket that this service does not hold, such as a connection that it will not start.
---@param id integer
function socket.close_fd(id)
  if sockets[id] then error(("socket %d is held by this service; use socket.close"):format(id), 2) end
  driver.close(id)
end

---Cuts a connection at once, and drops what is queued either way. It still needs a `socket.close`.
---@param id integer
function socket.shutdown(id)
  if sockets[id] then discard_input(sockets[id]) end
  driver.shutdown(id)
end

---Lets go of a socket and its unread bytes. Nothing more is received until another service starts it.
---@param id integer
function socket.abandon(id)
  local s = sockets[id]
  if not s then return end
  driver.pause(id, true)
  discard_input(s)
  s.open, s.opening, sockets[id], close_callbacks[id] = false, false, nil, nil
  wake(s)
end

---- Reading ----

---@param id integer
---@return skynet.Socket
local function readable(id)
  local s = sockets[id] or held(id)
  local reader = s.reader
  if reader and reader ~= running() and coroutine.status(reader) ~= "dead" then
    error(("socket %d is being read by another coroutine"):format(id), 3)
  end
  return s
end

---@param s skynet.Socket
---@return string
local function take_all(s)
  s.unread = 0
  return readall(s.buffer, POOL)
end

---Blocks until there are `size` bytes or, without a size, any.
---@param id integer
---@param size? integer
---@return string|false bytes false at the end of the stream
---@return string? leftover
function socket.read(id, size)
  local s = readable(id)
  if size and size < 0 then error("cannot read a negative number of bytes", 2) end
  while s.unread < (size or 1) do
    if not s.open then return false, take_all(s) end
    await(s, size or 1)
  end
  if not size then return take_all(s) end
  local bytes
  bytes, s.unread = pop(s.buffer, POOL, size)
  return bytes or ""
end

---Blocks until there is a whole line, and gives it without its separator.
---@param id integer
---@param separator? string by default "\n"
---@return string|false line false at the end of the stream
---@return string? leftover
function socket.readline(id, separator)
  local s = readable(id)
  separator = separator or "\n"
  while true do
    if s.unread > 0 then
      local line, unread = readline(s.buffer, POOL, separator)
      if line then
        s.unread = unread
        return line
      end
    end
    if not s.open then return false, take_all(s) end
    await(s, separator)
  end
end

---Blocks until the peer closes, and gives everything.
---@param id integer
---@return string|false bytes false if the stream had ended and nothing was left, or if it passed its limit
function socket.readall(id)
  local s = readable(id)
  if not s.open and s.unread == 0 then return false end
  while s.open do await(s, true) end
  return not s.overflowed and take_all(s)
end

---Blocks until there is something to read, without taking it.
---@param id integer
---@return boolean connected
function socket.block(id)
  if not sockets[id] then return false end
  local s = readable(id)
  while s.open and s.unread == 0 do await(s, 1) end
  return s.open
end

---Closes the socket if more than `size` bytes are ever unread, other than for a read that asked for more.
---@param id integer
---@param size integer
function socket.limit(id, size)
  held(id).limit = size or DEFAULT_LIMIT
end

---Cuts the connection if a read that begins later waits `ticks` for its size, its line or the end. That read
---gives false.
---@param id integer
---@param ticks integer? nil for no limit
---@param keeps_output? boolean what is queued by then is still sent, as by `close`
function socket.timeout(id, ticks, keeps_output)
  local s = held(id)
  s.patience, s.deadline, s.keeps_output = ticks and math.ceil(ticks), nil, keeps_output
end

---@param id integer
---@return boolean # whether the connection was cut by `socket.timeout`
function socket.timed_out(id)
  return sockets[id] ~= nil and sockets[id].timed_out == true
end

---Stops receiving until a read has to wait.
---@param id integer
function socket.pause(id)
  local s = sockets[id]
  if s and not s.reader then pause(s) end
end

---- State ----

---@param id integer
---@return boolean # whether this service does not hold the socket
function socket.invalid(id)
  return sockets[id] == nil
end

---@param id integer
---@return boolean? # whether the stream has ended; nil if this service does not hold the socket
function socket.disconnected(id)
  return sockets[id] and not sockets[id].open
end

---@param id integer
---@return integer # how many bytes have come and are not read yet
function socket.buffered(id)
  return held(id).unread
end

---@param id integer
---@param callback fun(id: integer) runs once, when either side closes the socket or it fails
function socket.onclose(id, callback)
  close_callbacks[id] = callback
end

---@param id integer
---@param callback fun(id: integer, kib: integer) runs when 1 MiB is unsent, at each doubling, and with 0 when drained
function socket.warning(id, callback)
  held(id).on_warning = callback
end

---- UDP ----

---@alias skynet.DatagramHandler fun(datagram: string, from: string) may block; `from` is for `sendto` and `udp_address`

---Opens a UDP socket, bound to `address` and `port` if they are given.
---@param handler skynet.DatagramHandler
---@param address? string
---@param port? integer
---@return integer id
function socket.udp(handler, address, port)
  return hold(driver.udp(address, port), handler).id
end

---@param address string
---@param port integer
---@param handler skynet.DatagramHandler
---@return integer id
function socket.udp_listen(address, port, handler)
  return hold(driver.udp_listen(address, port), handler).id
end

---Opens a UDP socket whose writes go to `address` and `port`.
---@param address string
---@param port integer
---@param handler skynet.DatagramHandler
---@return integer id
function socket.udp_dial(address, port, handler)
  return hold(driver.udp_dial(address, port), handler).id
end

---Sets where a UDP socket's writes go, and optionally its handler.
---@param id integer
---@param address string
---@param port integer
---@param handler? skynet.DatagramHandler
function socket.udp_connect(id, address, port, handler)
  driver.udp_connect(id, address, port)
  if handler then (sockets[id] or hold(id)).callback = handler end
end

return socket
