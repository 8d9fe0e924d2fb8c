-- One connection to a MySQL server, and the statements that are prepared on it.
local queue = require "skynet.queue"
local login = require "skyloom.private.mysql.login"
local requests = require "skyloom.private.mysql.requests"
local Replies = require "skyloom.private.mysql.replies"

local NO_BACKSLASH_ESCAPES <const> = 1 << 9

---@class skyloom.MysqlSession
---@field connection skyloom.ChannelConnection
---@field replies skyloom.MysqlReplies
---@field version string
---@field on_status fun(status: integer)|false hears of each reply, once the session is ready for use
---@field has_literal_backslashes boolean
---@field charset string in which the server reads SQL
---@field package readers table<boolean, table<boolean, skynet.ReplyReader>> by `is_binary`, then by `is_compact`
---@field private read_statement skynet.ReplyReader
---@field private prepared table<integer, string> the SQL of each number
---@field private renewed table<string, integer> the numbers here of statements that were prepared elsewhere
---@field private line fun(f: function, ...): ...
---@field private in_line integer
local Session = {}
Session.__index = Session

---Logs in. Blocks.
---@param connection skyloom.ChannelConnection
---@param options skynet.MysqlOptions with its defaults filled in
---@return skyloom.MysqlSession
function Session.open(connection, options)
  local replies, limit = Replies.new(), assert(options.max_reply_size)
  local self = setmetatable({
    connection = connection, replies = replies, version = login(connection, replies, options), on_status = false,
    has_literal_backslashes = false, prepared = {}, renewed = {}, line = queue(), in_line = 0,
    charset = options.charset,
    read_statement = function(sock) return true, replies:begin(sock, limit):statement() end,
  }, Session)
  local function reader(is_binary, is_compact)
    return function(sock)
      local result = replies:begin(sock, limit):results(is_binary, is_compact)
      self:note_status()
      return true, result
    end
  end
  self.readers = {
    [false] = { [false] = reader(false, false), [true] = reader(false, true) },
    [true] = { [false] = reader(true, false), [true] = reader(true, true) },
  }
  -- The login's own status is from before the server's `init_connect`, which may have changed the modes.
  local pong = self:exchange(requests.PING, false, false)
  if pong.badresult then error("mysql: the server refused the session: " .. pong.err, 0) end
  return self
end

---The option is only a wish: the server's settings, its `init_connect` and `on_connect` may each choose another.
---Blocks.
function Session:learn_charset()
  local row = self:exchange(requests.query "SELECT @@character_set_client", false, true)[1]
  self.charset = row and row[1] or self.charset
end

---@package
function Session:note_status()
  local status, on_status = self.replies.status, self.on_status
  -- Servers drop this flag, though the mode stays on, after a procedure or a statement that has a mode of its own.
  self.has_literal_backslashes = status & NO_BACKSLASH_ESCAPES ~= 0 or on_status and self.has_literal_backslashes
  if on_status then on_status(status) end
end

---Blocks.
---@param request string
---@param is_binary boolean
---@param is_compact boolean
---@return skynet.MysqlResult
function Session:exchange(request, is_binary, is_compact)
  return self.connection:exchange(request, self.readers[is_binary][is_compact])
end

---Blocks.
---@param sql string
---@return skynet.MysqlStatement|skynet.MysqlResult
function Session:prepare(sql)
  local statement = self.connection:exchange(requests.prepare(sql), self.read_statement)
  if not statement.badresult then statement.sql, self.prepared[statement.prepare_id] = sql, sql end
  return statement
end

---A statement is known by its number and its SQL together. So a copy of it works, and one from another connection
---never runs as whatever has that number here.
---@private
---@param statement skynet.MysqlStatement
---@return integer?
function Session:id_of(statement)
  return self.prepared[statement.prepare_id] == statement.sql and statement.prepare_id or self.renewed[statement.sql]
end

---Blocks.
---@package
---@param statement? skynet.MysqlStatement
---@return integer? id
---@return skynet.MysqlResult? failure
function Session:renew(statement)
  local id = statement and self:id_of(statement)
  if id or not statement then return id end
  local renewed = self:prepare(statement.sql)
  if renewed.badresult then return nil, renewed --[[@as skynet.MysqlResult]] end
  self.renewed[statement.sql] = renewed.prepare_id
  return renewed.prepare_id
end

---Blocks while a statement, this one or an earlier request's, is prepared again. That keeps requests in order.
---@param statement? skynet.MysqlStatement
---@return integer? id its number on this connection
---@return skynet.MysqlResult? failure
function Session:await_turn(statement)
  local id = statement and self:id_of(statement)
  if self.in_line == 0 and (id or not statement) then return id end
  self.in_line = self.in_line + 1
  local _ <close> = setmetatable({}, { __close = function() self.in_line = self.in_line - 1 end })
  return self.line(self.renew, self, statement)
end

---Blocks only as `await_turn` does.
---@param statement skynet.MysqlStatement
function Session:close_statement(statement)
  self:await_turn()
  local id = self:id_of(statement)
  if not id then return end
  self.prepared[id] = nil
  if self.renewed[statement.sql] == id then self.renewed[statement.sql] = nil end
  -- If this fails, the statement has gone with the connection.
  pcall(self.connection.exchange, self.connection, requests.close(id))
end

function Session:quit()
  pcall(self.connection.exchange, self.connection, requests.QUIT)
end

return Session
