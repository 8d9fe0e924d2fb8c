-- A Redis connection that receives published messages.
local codec = require "skyloom.private.redis.codec"
local link = require "skyloom.private.redis.link"

---@class skynet.RedisWatch
---@field private channel skynet.Channel
---@field private names table<string, table<string, true>> the subscriptions, by the command that makes them
---@field private source skyloom.ChannelConnection? where the next message is looked for first
local Watch = {}
Watch.__index = Watch

---Reads past the confirmations. Blocks if `read` does.
---@param read fun(from: any): boolean?, any
---@param from any
---@return boolean? ok
---@return any message the data, the channel and the pattern; or an error reply
local function next_message(read, from)
  while true do
    local ok, reply = read(from)
    if not ok then return ok, reply end
    local kind = type(reply) == "table" and reply[1]
    if kind == "message" then return true, { reply[3], reply[2] } end
    if kind == "pmessage" then return true, { reply[4], reply[3], reply[2] } end
  end
end

---The message that was read for a caller who had been killed.
---@param sock table
---@return string[]?
local function take_unclaimed(sock)
  local message = sock.unclaimed
  sock.unclaimed = nil
  return message
end

---@param caller thread
---@return skynet.ReplyReader
local function reader_for(caller)
  ---@param sock table
  return function(sock)
    ---@type boolean?, any
    local ok, message = true, take_unclaimed(sock)
    if not message then ok, message = next_message(link.read_reply, sock) end
    if ok and coroutine.status(caller) == "dead" then sock.unclaimed = message end
    return ok, message
  end
end

---The next message that a connection had received before it ended.
---@param connection skyloom.ChannelConnection
---@return string[]?
local function salvage(connection)
  local decoder, leftover = link.decoder(connection.sock), connection.leftover or nil
  connection.leftover = false
  local function read()
    local input = leftover
    leftover = nil
    return codec.decode(decoder, input)
  end
  -- A fault ended the connection, or would have. A refusal will come again from the new one.
  local is_valid, ok, message
  repeat is_valid, ok, message = pcall(next_message, read) until ok ~= false
  return is_valid and message or nil
end

---A command for each name, so that one which the server refuses does not take the others with it.
---@param command string
---@param names table<string, true>
---@return string
local function for_each(command, names)
  local requests = {}
  for name in pairs(names) do requests[#requests + 1] = codec.encode(command, name) end
  return table.concat(requests)
end

---Blocks.
---@param options skynet.RedisOptions
---@param backup? skynet.ChannelHost[]
---@return skynet.RedisWatch
function Watch.open(options, backup)
  local names = { SUBSCRIBE = {}, PSUBSCRIBE = {} }
  local channel = link.new(options, function(channel)
    for command, set in pairs(names) do channel:request(for_each(command, set)) end
  end)
  channel:changebackup(backup)
  channel:connect(true)
  return setmetatable({ channel = channel, names = names, source = channel:connect_once() }, Watch)
end

---Blocks if it has to connect.
---@private
---@param command string
---@param set table<string, true>
---@param is_wanted true?
---@param ... string|string[]
function Watch:change(command, set, is_wanted, ...)
  local changed = {}
  for _, given in ipairs { ... } do
    for _, name in ipairs(type(given) == "table" and given or { given }) do changed[tostring(name)] = true end
  end
  for name in pairs(changed) do set[name] = is_wanted end
  self.channel:request(for_each(command, changed))
end

---Does not wait for the server; a refusal is raised by `message`. Blocks if it has to connect.
---@param ... string|string[] channels
function Watch:subscribe(...) self:change("SUBSCRIBE", self.names.SUBSCRIBE, true, ...) end

---As `subscribe`, and may block.
---@param ... string|string[] patterns
function Watch:psubscribe(...) self:change("PSUBSCRIBE", self.names.PSUBSCRIBE, true, ...) end

---As `subscribe`, and may block.
---@param ... string|string[] channels
function Watch:unsubscribe(...) self:change("UNSUBSCRIBE", self.names.SUBSCRIBE, nil, ...) end

---As `subscribe`, and may block.
---@param ... string|string[] patterns
function Watch:punsubscribe(...) self:change("PUNSUBSCRIBE", self.names.PSUBSCRIBE, nil, ...) end

---Blocks, and connects for as long as that takes. Raises if the connection is lost meanwhile.
---@return string data
---@return string channel
---@return string? pattern
function Watch:message()
  local source = self.source
  local message = source and not source.is_open and (take_unclaimed(source.sock) or salvage(source))
  if not message then
    local connection = self.channel:connect_patiently()
    self.source = connection
    message = connection:exchange(nil, reader_for((coroutine.running())))
  end
  if message[3] then return message[1], message[2], message[3] end
  return message[1], message[2]
end

---Makes `message` raise, now and from now on.
function Watch:disconnect()
  self.source = nil
  self.channel:close()
end

return Watch
