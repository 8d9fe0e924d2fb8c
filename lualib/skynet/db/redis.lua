-- A Redis client that the coroutines of a service share.
local codec = require "skyloom.private.redis.codec"
local commands = require "skyloom.private.redis.commands"
local link = require "skyloom.private.redis.link"
local Transaction = require "skyloom.private.redis.transaction"
local Watch = require "skyloom.private.redis.watch"

local encode, read_reply, IS_STEP = commands.encode, link.read_reply, Transaction.IS_STEP

local NO_STEPS <const> = {}

---Any other method is a command, which blocks and raises an error reply.
---Its arguments, or one list of them, go through `tostring`. A null reply is nil, and an array is a list with holes for
---nulls; one that holds an error is raised whole. `exists` and `sismember` give booleans; `EXISTS` gives the count.
---
---If the connection is lost after WATCH or MULTI, commands raise unsent until the transaction is ended (which raises
---too), a new one begins, or a second has passed since one raised. The coroutine that began it always gets an error.
---@class skynet.Redis
---@field package _channel skynet.Channel the underscore keeps it apart from the commands
---@field package _login skyloom.RedisLogin
---@field package _transaction skyloom.RedisTransaction
---@field [string] fun(db: skynet.Redis, ...: any): any
local Redis = {}
local METATABLE <const> = { __index = Redis }

---Blocks.
---@param db skynet.Redis
---@param data string
---@param reader skynet.ReplyReader
---@param steps string[]
---@return any reply
local function request(db, data, reader, steps)
  local transaction = db._transaction
  if transaction.connection or steps[1] then return transaction:request(db._channel, data, reader, steps) end
  return db._channel:request(data, reader)
end

commands.extend(Redis, function(name)
  local steps = IS_STEP[name] and { name } or NO_STEPS
  local function send(db, ...) return request(db, encode(name, ...), read_reply, steps) end
  if name ~= "SELECT" then return send end
  return function(db, index, ...)
    local reply = send(db, index, ...)
    if reply == "OK" then db._login.db = type(index) == "table" and index[1] or index end
    return reply
  end
end)

---Writes the commands together. Blocks.
---@param list table[] each is a name and its arguments
---@param out? { ok: boolean, out: any }[] gets an entry for each reply
---@return any # `out`; or without it the last reply, which is raised if it is an error
function Redis:pipeline(list, out)
  local count = type(list) == "table" and #list or 0
  if count == 0 then error("redis: a pipeline needs a list of one or more commands", 2) end
  if out and type(out) ~= "table" then error("redis: a pipeline's replies need a table", 2) end
  local requests, names, steps = {}, {}, {}
  for index = 1, count do
    local words = list[index]
    if type(words) ~= "table" or type(words[1]) ~= "string" then
      error(("redis: command %d of the pipeline is not a list that begins with a name"):format(index), 2)
    end
    local name = words[1]:upper()
    requests[index], names[index] = codec.encode_list(words, words.n or #words), name
    if IS_STEP[name] then steps[#steps + 1] = name end
  end
  return request(self, table.concat(requests), function(sock)
    local ok, reply
    for index = 1, count do
      ok, reply = read_reply(sock)
      if names[index] == "SELECT" and reply == "OK" then self._login.db = list[index][2] end
      if out then out[#out + 1] = { ok = ok, out = reply } end
    end
    if out then return true, out end
    return ok, reply
  end, steps)
end

---Fails the commands under way, and all later ones.
function Redis:disconnect()
  self._channel:close()
end

local redis = {}

---Blocks. Raises `socketchannel.error`, and logs the cause.
---@param options skynet.RedisOptions
---@return skynet.Redis
function redis.connect(options)
  local channel, login = link.new(options)
  channel:connect(true)
  return setmetatable({ _channel = channel, _login = login, _transaction = Transaction.new() }, METATABLE)
end

---Blocks. Raises `socketchannel.error`, and logs the cause.
---@param options skynet.RedisOptions
---@return skynet.RedisWatch
function redis.watch(options)
  return Watch.open(options)
end

return redis
