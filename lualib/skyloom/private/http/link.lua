-- A connection as a stream of bytes, plain or encrypted, with a deadline. Every failure raises `Link.socket_error`.
local skynet = require "skynet"
local socket = require "skynet.socket"
local driver = require "skynet.socketdriver"
local tls = require "skyloom.private.tls.engine"

local socket_read, socket_write = socket.read, socket.write

---Kept bytes are given out in slices, so that a long pipeline of requests is not copied once for each.
local SLICE <const> = 8 << 10

---@alias http.Read fun(size?: integer): string blocks for `size` bytes, or for any; raises at the end
---@alias http.Write fun(bytes: string) raises if the connection is lost

---@class http.Link
---@field id integer
---@field session userdata? the encryption
---@field kept string? bytes that have come, and are unread from `at`
---@field at integer
---@field deadline integer?
---@field keeps_output boolean? what is queued at the deadline is still sent
---@field ended boolean? the peer has ended its stream, as opposed to a fault or a timeout
---@field closed boolean?
local Link = {}
Link.__index = Link

---Programs compare errors with this table, so it is always the same one, and prints the latest cause.
local cause = "unknown cause"
Link.socket_error = setmetatable({}, { __tostring = function() return ("[Socket Error: %s]"):format(cause) end })

---The link behind each read function, which is all that `httpd.read_request` is given.
---@type table<function, http.Link>
Link.behind = setmetatable({}, { __mode = "k" })

---The encrypted link of each socket, for a WebSocket that takes over an HTTPS request.
---@type table<integer, http.Link>
Link.encrypted = setmetatable({}, { __mode = "v" })

---@param why string
local function fail(why)
  cause = why
  error(Link.socket_error)
end

---@param id integer a socket that this service holds, unless it is only written to
---@return http.Link
function Link.new(id)
  return setmetatable({ id = id, at = 1 }, Link)
end

---Blocks.
---@param host string
---@param port? integer
---@param ticks? integer
---@return http.Link
function Link.connect(host, port, ticks)
  local id, problem = socket.open(host, port, ticks)
  return Link.new(id or fail(("cannot connect to %s port %s: %s"):format(host, port, problem)) --[[@as integer]])
end

---Gives all reads from now on so many ticks in total.
---@param ticks integer? nil for no limit
function Link:allow(ticks)
  if self.deadline and not ticks and not self.closed then socket.timeout(self.id, nil) end
  self.deadline = ticks and skynet.now() + ticks
end

---Blocks for bytes as they are on the wire.
---@param self http.Link
---@param size? integer
---@return string
local function receive(self, size)
  local id = self.id
  if self.closed then fail "closed by this side" end
  if self.deadline then socket.timeout(id, math.max(self.deadline - skynet.now(), 0), self.keeps_output) end
  local bytes = socket_read(id, size)
  if bytes then return bytes end
  if socket.timed_out(id) then fail "timeout" end
  self.ended = not self.closed
  return fail(self.closed and "closed by this side" or "closed by the peer") --[[@as string]]
end

---@param bytes string
---@return boolean sent
function Link:send(bytes)
  local session = self.session
  if not session then return socket_write(self.id, bytes) end
  local records = tls.encrypt(session, type(bytes) == "table" and table.concat(bytes) or bytes)
  return records ~= nil and (records == "" or socket_write(self.id, records))
end

---@param bytes string
function Link:write(bytes)
  if not self:send(bytes) then fail "cannot write to a closed connection" end
end

---Blocks for records, and gives their plain text, which may be empty.
---@param self http.Link
---@return string
local function decrypt(self)
  if self.ended then fail "closed by the peer" end
  local text, outcome = tls.decrypt(self.session, receive(self))
  self:send "" -- the handshake's next step, or an alert
  if not text then return fail(outcome --[[@as string]]) --[[@as string]] end
  self.ended = outcome == true
  return text
end

---Encrypts the link from now on.
---@param session userdata
---@return http.Link self
function Link:encrypt(session)
  self.session, Link.encrypted[self.id] = session, self
  -- The first message follows the handshake's last at once, and would wait for its acknowledgement.
  driver.nodelay(self.id)
  return self
end

---Blocks until the TLS handshake is done.
function Link:shake_hands()
  self:write ""
  while tls.handshaking(self.session) do self:unread(decrypt(self)) end
end

---Puts back the end of what the last read gave.
---@param bytes string
function Link:unread(bytes)
  if self.kept then
    self.at = self.at - #bytes
  elseif bytes ~= "" then
    self.kept, self.at = bytes, 1
  end
end

---Blocks for any bytes, up to `most`.
---@param self http.Link
---@param most? integer
---@return string
local function read_some(self, most)
  local kept, at = self.kept, self.at
  if kept and at <= #kept then
    local bytes = kept:sub(at, at + (most or SLICE) - 1)
    self.at = at + #bytes
    return bytes
  end
  self.kept = nil
  if not self.session then return receive(self, most) end
  local text
  repeat text = decrypt(self) until text ~= ""
  if not most or #text <= most then return text end
  self:unread(text)
  return read_some(self, most)
end

---Blocks for `size` bytes or, without a size, any.
---@param size? integer
---@return string
function Link:read(size)
  if not (self.kept or self.session) then return receive(self, size) end
  if not size then return read_some(self) end
  local pieces = {}
  while size > 0 do
    pieces[#pieces + 1] = read_some(self, size)
    size = size - #pieces[#pieces]
  end
  return table.concat(pieces)
end

---@return http.Read
function Link:reader()
  local function read(size) return self:read(size) end
  Link.behind[read] = self
  return read
end

---@return http.Write
function Link:writer()
  return function(bytes) return self:write(bytes) end
end

---@return boolean # whether the link is open, with nothing unread
function Link:is_idle()
  if self.ended or socket.disconnected(self.id) ~= false then return false end
  return socket.buffered(self.id) == 0 and not (self.kept and self.at <= #self.kept)
end

---Blocks. It may be called again.
function Link:close()
  if self.closed then return end
  self.closed = true
  if self.session then socket_write(self.id, tls.close(self.session)) end
  -- An error may be on its way out, and other links may fail while this blocks.
  local own_cause = cause
  socket.close(self.id)
  cause = own_cause
end
Link.__close = Link.close

local Guard <const> = { __close = function(guard)
  if guard.link then guard.link:close() end
end }

---For a to-be-closed variable, since a `pcall` does not see its coroutine killed.
---@return { link: http.Link? } guard it closes the link, unless the field has been cleared
function Link:guard()
  return setmetatable({ link = self }, Guard)
end

return Link
