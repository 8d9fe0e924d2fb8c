-- A client of MySQL and MariaDB, which the coroutines of a service may share. See `docs/databases.md`.
local charsets = require "skyloom.private.mysql.charsets"
local quoting = require "skyloom.private.mysql.quoting"
local requests = require "skyloom.private.mysql.requests"
local Link = require "skyloom.private.mysql.link"

---@class skynet.MysqlOptions
---@field host string
---@field port integer? 3306
---@field user string?
---@field password string? at most 213 bytes if it goes under an RSA key of 2,048 bits
---@field database string?
---@field charset string? by default the server's
---@field compact_arrays boolean? rows by position, not by name
---@field on_connect fun(db: skynet.Mysql)? runs first on each connection, and may block and query
---@field overload fun(is_backed_up: boolean)?
---@field max_packet_size integer? told to the server; it limits nothing
---@field max_reply_size integer? bytes, 1 GiB
---@field connect_timeout number? ticks for the connect, and for each read of the login and of `on_connect`
---@field server_public_key string? in PEM; without it the server is asked for its key
---@field trust_backslashes boolean? send SQL even if its backslashes may not be taken for escapes

---Rows, a status, an error, or a list of results.
---Of two columns with one name, the later wins. An update counts the rows that it found, changed or not. If one of
---several statements fails, the list has the results before it and the fields of the error.
---
---Dates and times are text. DECIMAL, and from `query` also FLOAT and DOUBLE, are `tonumber` of the server's text. A
---BIGINT UNSIGNED from 2^63 is the nearest float from `query`, and a negative integer from `execute`.
---@class skynet.MysqlResult
---@field [integer] table
---@field affected_rows integer?
---@field insert_id integer?
---@field server_status integer?
---@field warning_count integer?
---@field message string?
---@field badresult true?
---@field err string?
---@field errno integer?
---@field sqlstate string?
---@field multiresultset true? from `query`
---@field mulitresultset true? from `execute`

---@alias skynet.MysqlField { name: string, type: integer, is_signed: true? }

---@class skynet.MysqlStatement
---@field prepare_id integer
---@field param_count integer
---@field field_count integer
---@field params skynet.MysqlField[]
---@field fields skynet.MysqlField[]
---@field warning_count integer
---@field sql string
---@field is_closed true?
---@field badresult true? if `prepare` has failed; it then has only the fields of an error
---@field err string?
---@field errno integer?
---@field sqlstate string?

---The module is also the methods of a connection, since games wrap them there.
---@class skynet.Mysql
---@field sockchannel skynet.Channel
---@field private link skyloom.MysqlLink
---@field private compact boolean
---@field private checks_backslashes boolean
local mysql = { quote_sql_str = quoting.quote }
local METATABLE <const> = { __index = mysql }

---Every option; false stands for none.
local DEFAULTS <const> = {
  port = 3306, user = "", password = "", database = "", charset = "_default", max_packet_size = 1 << 20,
  max_reply_size = 1 << 30, host = false, compact_arrays = false, trust_backslashes = false, on_connect = false,
  overload = false, connect_timeout = false, server_public_key = false,
}

---A copy, since the game may use its table again. Raises at its caller's caller.
---@param given skynet.MysqlOptions
---@return skynet.MysqlOptions
local function settle(given)
  if type(given) ~= "table" or type(given.host) ~= "string" then error("mysql: connect needs a host", 3) end
  local options = {}
  for key, default in pairs(DEFAULTS) do options[key] = given[key] or default or nil end
  for _, key in ipairs { "user", "password", "database" } do
    if type(options[key]) == "number" then options[key] = tostring(options[key]) end
    if type(options[key]) ~= "string" or key ~= "password" and options[key]:find "\0" then
      error(("mysql: %s must be text"):format(key), 3)
    end
  end
  for key, most in pairs { max_packet_size = 0xffffffff, max_reply_size = math.maxinteger } do
    local size = math.tointeger(options[key])
    if not size or size < 1 or size > most then error(("mysql: %s must be from 1 to %d"):format(key, most), 3) end
    options[key] = size
  end
  if not charsets[options.charset] then error(("mysql: there is no charset %q"):format(options.charset), 3) end
  return options
end

---Blocks, and raises if the server cannot be reached or refuses the login.
---@param options skynet.MysqlOptions
---@return skynet.Mysql
function mysql.connect(options)
  options = settle(options)
  local db = setmetatable({
    compact = options.compact_arrays and true or false,
    checks_backslashes = not options.trust_backslashes,
  }, METATABLE)
  db.link = Link.new(options, function()
    if options.on_connect then options.on_connect(db) end
  end)
  db.sockchannel = db.link.channel
  db.link:connected()
  return db
end

---Fails the requests under way, and all later ones.
function mysql:disconnect()
  self.link:close()
end

---@return string
function mysql:server_ver()
  return self.link:latest().version
end

---@param is_compact boolean whether later requests give rows by position
function mysql:set_compact_arrays(is_compact)
  self.compact = is_compact and true or false
end

-- No method below ends in a tail call, which would let a connection that nothing else holds be collected, and so
-- closed, while it waits.

---Blocks.
---@return skynet.MysqlResult
function mysql:ping()
  return (self.link:connected():exchange(requests.PING, false, false))
end

---Raises at its caller's caller.
---@param sql string|number
---@return string
local function check_sql(sql)
  if type(sql) ~= "string" and type(sql) ~= "number" then error("mysql: SQL is a string, not a " .. type(sql), 3) end
  return tostring(sql)
end

---Blocks. An error in the SQL is a result; a lost connection raises.
---Several statements may have `;` between them. After a transaction has been lost, it raises until a ROLLBACK, a BEGIN
---that follows a failed statement, or anything but a COMMIT that follows a failed COMMIT.
---@param sql string
---@return skynet.MysqlResult
function mysql:query(sql)
  sql = check_sql(sql)
  local request, is_compact = requests.query(sql), self.compact
  local session = self.link:connected(sql)
  session:await_turn()
  if self.checks_backslashes then
    quoting.check(sql, session.has_literal_backslashes, session.charset)
    session.charset = quoting.risky_charset_set_by(sql) or session.charset
  end
  return (session:exchange(request, false, is_compact))
end

---Blocks.
---@param sql string
---@return skynet.MysqlStatement # or a bad result, for which the methods that take a statement raise
function mysql:prepare(sql)
  sql = check_sql(sql)
  local session = self.link:connected()
  session:await_turn()
  if self.checks_backslashes then quoting.check(sql, session.has_literal_backslashes, session.charset) end
  return (session:prepare(sql)) --[[@as skynet.MysqlStatement]]
end

---Raises at its caller's caller.
---@param statement skynet.MysqlStatement
local function check_statement(statement)
  if type(statement) == "table" and statement.sql and statement.prepare_id then return end
  local why = type(statement) == "table" and statement.badresult and ", since prepare failed: " .. statement.err
  error("mysql: that is not a prepared statement" .. (why or ""), 3)
end

---What a server says of a statement that it does not have.
---@return skynet.MysqlResult
local function closed()
  return { badresult = true, errno = 1243, sqlstate = "HY000", err = "the prepared statement has been closed" }
end

---Blocks. After a reconnect the statement is first prepared again.
---@param statement skynet.MysqlStatement
---@param ... number|string|boolean|nil
---@return skynet.MysqlResult
function mysql:execute(statement, ...)
  check_statement(statement)
  if select("#", ...) ~= statement.param_count then
    error(("mysql: the statement takes %d parameters, not %d"):format(statement.param_count, select("#", ...)), 2)
  end
  local arguments, is_compact = requests.arguments(...), self.compact
  if statement.is_closed then return closed() end
  local session = self.link:connected(statement.sql)
  local id, failure = session:await_turn(statement)
  return (id and session:exchange(requests.execute(id, arguments), true, is_compact) or assert(failure))
end

---Blocks.
---@param statement skynet.MysqlStatement
---@return skynet.MysqlResult
function mysql:stmt_reset(statement)
  check_statement(statement)
  if statement.is_closed then return closed() end
  local session = self.link:connected()
  local id, failure = session:await_turn(statement)
  return (id and session:exchange(requests.reset(id), false, false) or assert(failure))
end

---Frees a statement on the server. It blocks only behind a statement that is being prepared again.
---@param statement skynet.MysqlStatement
function mysql:stmt_close(statement)
  check_statement(statement)
  if statement.is_closed then return end
  statement.is_closed = true
  self.link:latest():close_statement(statement)
end

return mysql
