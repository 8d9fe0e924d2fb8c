-- A client connection that many coroutines share, and that is made again when it is next needed.
local skynet = require "skynet"
local socket = require "skynet.socket"
local driver = require "skynet.socketdriver"
local Connection = require "skyloom.private.channel_connection"

local SOCKET_ERROR <const> = Connection.error
local FIRST_PAUSE_TICKS <const> = 10
local LONGEST_PAUSE_TICKS <const> = 1000
---How often one round may be sent elsewhere by `changehost`.
local MAX_REDIRECTS <const> = 16

---@alias skynet.ChannelHost string|{ host: string, port: integer? }

---Reads one reply. A false `ok` raises the value. While `more` is true it runs again, and the values gather in a list.
---@alias skynet.ReplyReader fun(sock: skynet.ChannelSocket): ok: any, value: any, more: any may block

---@class skynet.ChannelOptions
---@field host string
---@field port integer?
---@field backup skynet.ChannelHost[]? tried in order, after the host that last worked and `host`
---@field auth fun(channel: skynet.Channel)? runs first on each connection, and may block and make requests
---@field response? fun(sock: skynet.ChannelSocket): session: any, ok: any, value: any, more: any for session mode
---@field nodelay boolean?
---@field overload fun(is_backed_up: boolean)?
---@field connect_timeout number? ticks for each host's connect, and for each read of its `auth`
---@field socket_read function? in place of `socket.read`
---@field socket_readline function? in place of `socket.readline`

---@class skynet.Channel
---@field private options skynet.ChannelOptions
---@field private primary { host: string, port: integer? }
---@field private backup skynet.ChannelHost[]
---@field private favourite { host: string, port: integer? }? the host that last worked
---@field private connection skyloom.ChannelConnection? it has passed `auth`
---@field private trial skyloom.ChannelConnection? it is in `auth`
---@field private authenticator thread?
---@field private round { waiting: table[], problem: any }? the attempt that is under way
---@field private is_closed boolean
---@field private closes integer
local Channel = {}
Channel.__index = Channel

---- Connecting ----

---@param round { waiting: table[] }
local function release(round)
  for _, token in ipairs(round.waiting) do skynet.wakeup(token) end
  round.waiting = {}
end

---@private
---@return { host: string, port: integer? }[]
function Channel:candidates()
  local list, listed = {}, {}
  local function add(host, port)
    local key = ("%s:%s"):format(host, port)
    if not listed[key] then list[#list + 1], listed[key] = { host = host, port = port }, true end
  end
  if self.favourite then add(self.favourite.host, self.favourite.port) end
  add(self.primary.host, self.primary.port)
  for _, backup in ipairs(self.backup) do
    if type(backup) == "table" then add(backup.host, backup.port or self.primary.port) end
    if type(backup) == "string" then add(backup, self.primary.port) end
  end
  return list
end

---Blocks.
---@private
---@param candidate { host: string, port: integer? }
---@return any problem nil if the channel now has its connection
function Channel:try(candidate)
  local options, primary, closes = self.options, self.primary, self.closes
  local id, problem = socket.open(candidate.host, candidate.port, options.connect_timeout)
  if not id then return problem end
  if options.nodelay then driver.nodelay(id) end
  socket.timeout(id, options.connect_timeout)
  local connection, passed = Connection.new(id, options), self.closes == closes and self.primary == primary
  if passed and options.auth then
    self.trial, self.authenticator = connection, coroutine.running()
    passed, problem = pcall(options.auth, self)
    self.trial, self.authenticator = nil, nil
  end
  if not passed or not connection.is_open then
    connection:close()
    return problem or SOCKET_ERROR
  end
  socket.timeout(id, nil)
  self.connection, self.favourite = connection, candidate
end

---Tries each host once. Blocks.
---@private
function Channel:try_all()
  for _ = 1, MAX_REDIRECTS do
    local primary, closes = self.primary, self.closes
    for _, candidate in ipairs(self:candidates()) do
      if self.is_closed or self.primary ~= primary then break end
      local problem = self:try(candidate)
      if not problem then return end
      skynet.error(("socketchannel: cannot connect to %s:%s: %s"):format(candidate.host, candidate.port, problem))
    end
    -- A channel that was closed meanwhile may have been opened again.
    if self.primary == primary and self.closes == closes then return end
  end
end

---The connection, if there is one or a round of attempts makes one. Blocks. It is for Skyloom's own drivers, which
---must know what connection a request goes on.
---@return skyloom.ChannelConnection?
function Channel:connect_once()
  if self.authenticator == coroutine.running() then return self.trial end
  if self.connection and self.connection.is_open then return self.connection end
  if self.is_closed then return nil end
  local round = self.round or { waiting = {} }
  if not self.round then
    self.round, self.connection = round, nil
    -- In a coroutine of its own, so that killing one caller does not strand the others.
    skynet.fork(function()
      round.problem = select(2, pcall(self.try_all, self))
      self.round = nil
      release(round)
    end)
  end
  local token = {}
  table.insert(round.waiting, token)
  skynet.wait(token)
  if round.problem then error(round.problem, 0) end
  return self.connection
end

---Blocks until there is a connection. Raises if the channel is closed. It too is for Skyloom's own drivers.
---@return skyloom.ChannelConnection
function Channel:connect_patiently()
  local pause = FIRST_PAUSE_TICKS
  while true do
    local connection = self:connect_once()
    if connection then return connection end
    if self.is_closed then error(SOCKET_ERROR) end
    skynet.sleep(pause)
    pause = math.min(pause * 2, LONGEST_PAUSE_TICKS)
  end
end

---Opens the channel, even after `close`. Blocks, and tries for ever with growing pauses.
---@param once? boolean raise `socketchannel.error` when each host has failed once
---@return true
function Channel:connect(once)
  self.is_closed = false
  if not (once and self.connect_once or self.connect_patiently)(self) then error(SOCKET_ERROR) end
  return true
end

---@private
function Channel:hang_up()
  if self.trial then self.trial:close() end
  if self.connection then self.connection:close() end
end

---Fails the requests under way, and later ones until `connect`.
function Channel:close()
  self.is_closed, self.closes = true, self.closes + 1
  self:hang_up()
  if self.round then release(self.round) end
end

---Fails the requests under way. The next one connects to the new host.
---@param host string
---@param port? integer by default the same
function Channel:changehost(host, port)
  self.primary, self.favourite = { host = host, port = port or self.primary.port }, nil
  self:hang_up()
end

---@param backup skynet.ChannelHost[]?
function Channel:changebackup(backup)
  self.backup = backup or {}
end

---- Requests ----

---Connects if need be, writes, and blocks until the reply. Raises a refusal, or `socketchannel.error`.
---Outside session mode, a request that joins others in line is written once the service has handled its present
---messages, or 16 KiB have gathered. So a busy channel makes one system call for many.
---@param data string|string[]
---@param reply? skynet.ReplyReader|any its reader, or in session mode its session; nil if there will be none
---@param parts? string[] more to write, which in session mode gives way to other requests
---@return any value
function Channel:request(data, reply, parts)
  local connection = self:connect_once() or error(SOCKET_ERROR)
  -- A tail call would let the channel be collected, and so closed, during the request.
  return (connection:exchange(data, reply, parts))
end

---Blocks until there is a connection, and then until a reply, without writing.
---@param reply skynet.ReplyReader|any
---@return any value
function Channel:response(reply)
  return (self:connect_patiently():exchange(nil, reply))
end

---A channel that nothing refers to gives up its connection.
function Channel:__gc()
  if not self.connection then return end
  self.connection:flush()
  driver.close(self.connection.id)
end

local socketchannel = { error = SOCKET_ERROR }

---A channel, which connects when it is first used.
---@param options skynet.ChannelOptions
---@return skynet.Channel
function socketchannel.channel(options)
  if type(options.host) ~= "string" then error("a channel needs a host", 2) end
  local limit = options.connect_timeout
  if limit ~= nil and not (type(limit) == "number" and limit > 0 and limit < 1 << 40) then
    error("connect_timeout must be a positive number of ticks", 2)
  end
  local own = {}
  for key, value in pairs(options) do own[key] = value end
  return setmetatable({
    options = own, primary = { host = options.host, port = options.port }, backup = options.backup or {},
    is_closed = false, closes = 0,
  }, Channel)
end

return socketchannel
