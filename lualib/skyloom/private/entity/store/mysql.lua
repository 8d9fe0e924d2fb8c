-- The entity store on MariaDB or MySQL.
local skynet = require "skynet"
local channel = require "skynet.socketchannel"
local hex = require("skynet.crypt").hexencode
local mysql = require "skynet.db.mysql"
local settings = require "skyloom.private.entity.settings"
local within = require "skyloom.private.time.within"

local PATIENCE_TICKS <const> = 1000
local PING_TICKS <const> = 50
local DEADLOCK <const>, TRIES <const> = 1213, 4
---The errors with which a server ends a connection, and which say nothing of the statement: a shutdown, a failed or
---late read or write, `KILL`, and `wait_timeout`.
local FAREWELLS <const> = {
  [1053] = true, [1158] = true, [1159] = true, [1160] = true, [1161] = true, [1317] = true, [1927] = true,
  [4031] = true,
}

-- The server ends a connection that is silent for 2 s, so a frozen node cannot hold up the next owner's claim.
local SESSION <const> = [[SET SESSION wait_timeout = 2, net_read_timeout = 2, net_write_timeout = 2,
  innodb_lock_wait_timeout = 5, autocommit = 1, sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION';
  SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED]]

local url = settings.mysql --[[@as skyloom.ServerUrl]]

---@class skyloom.MysqlEngine: skyloom.StoreEngine
local engine = {
  label = ("mysql://%s:%d/%s"):format(url.host, url.port, url.database),
  SHARED_LOCK = "LOCK IN SHARE MODE", EXCLUSIVE_LOCK = "FOR UPDATE",
  INSERT_NEW = "INSERT IGNORE INTO",
  FIND_META = "SHOW TABLES LIKE 'skyloom_meta'",
  SETUP = {},
}

function engine.upsert(name, columns)
  local updates = {}
  for index = 2, #columns do updates[index - 1] = ("%s = VALUES(%s)"):format(columns[index], columns[index]) end
  return ("INSERT INTO %s VALUES {(%s)} ON DUPLICATE KEY UPDATE %s")
    :format(name, ("?"):rep(#columns, ", "), table.concat(updates, ", "))
end

function engine.create(layout, index)
  layout = layout:gsub("NAME", "VARBINARY(200)"):gsub("BYTES", "MEDIUMBLOB")
  if index then layout = ("%s, INDEX %s (%s))"):format(layout:sub(1, -2), index.name, index.columns) end
  return { ("CREATE TABLE IF NOT EXISTS %s ENGINE = InnoDB"):format(layout) }
end

---- Statements ----

---Strings go as hex, which no character set or SQL mode can misread.
---@param step skyloom.Step
---@return string
local function render(step)
  local head, group, tail = step.sql:match "^(.-){(.*)}(.*)$"
  if not head then return step.sql end
  local pieces, values, width = {}, step.values --[[@as any[] ]], step.width
  for piece in (group .. "?"):gmatch "([^?]*)%?" do pieces[#pieces + 1] = piece end
  local between = pieces[width + 1] .. (head:find "WHERE $" and " OR " or ", ") .. pieces[1]
  local out, count = { head, pieces[1] }, 2
  for index, value in ipairs(values) do
    local column = (index - 1) % width + 1
    out[count + 1] = type(value) == "string" and "x'" .. hex(value) .. "'" or value and ("%d"):format(value) or "NULL"
    out[count + 2], count = column == width and between or pieces[column + 1], count + 2
  end
  out[count] = pieces[width + 1] .. tail
  return table.concat(out)
end

---@param rows any[][]
---@param expected any[]
---@return boolean
local function are_as_expected(rows, expected)
  local count = 0
  for _, row in ipairs(rows) do
    for _, value in ipairs(row) do
      count = count + 1
      if value ~= expected[count] then return false end
    end
  end
  return count == #expected
end

---- The connection ----

local connection
local last_used = 0
local exclusively = require "skynet.queue"()

---One use of the connection.
---@class skyloom.MysqlAttempt
---@field db any
---@field has_sent_commit boolean?
---@field is_abandoned boolean? so that it sends nothing more, however late its answer comes
---@field errno integer? if the server refused a statement

---Blocks. Raises if the server refuses, or does not answer.
---@param attempt skyloom.MysqlAttempt
---@param statements string[]
---@return any[][][] # the rows of each
local function query(attempt, statements)
  if attempt.is_abandoned then error("abandoned", 0) end
  local result = attempt.db:query(table.concat(statements, ";"))
  if not result.badresult then return result.multiresultset and result or { result } end
  attempt.errno = not FAREWELLS[result.errno] and result.errno or nil
  error(result.err, 0)
end

---Blocks.
---@param attempt skyloom.MysqlAttempt
local function connect(attempt)
  local is_first = true
  attempt.db = mysql.connect {
    host = url.host, port = url.port, user = url.user, password = url.password, database = url.database,
    compact_arrays = true, max_packet_size = 64 << 20, connect_timeout = PATIENCE_TICKS,
    -- A connection that the driver made again by itself would lack these settings, and any open transaction.
    on_connect = function()
      if not is_first then error("the connection was lost", 0) end
      is_first = false
    end,
  }
  if attempt.is_abandoned then attempt.db:disconnect() end
  query(attempt, { SESSION })
  connection = attempt.db
end

---Blocks.
---@param attempt skyloom.MysqlAttempt
---@param steps skyloom.Step[]
---@param writes boolean
---@return { outcome: skyloom.StoreOutcome, detail: any }
local function transact(attempt, steps, writes)
  if not attempt.db then connect(attempt) end
  local statements = {}
  for index, step in ipairs(steps) do statements[index] = render(step) end
  if not writes then return { outcome = "done", detail = query(attempt, statements) } end
  if steps[1].expected then
    local rows = query(attempt, { "BEGIN", table.remove(statements, 1) })[2]
    if not are_as_expected(rows, steps[1].expected) then
      query(attempt, { "ROLLBACK" })
      return { outcome = "differs", detail = rows }
    end
  end
  -- The server stops at the first statement that fails. COMMIT goes apart, since its own failure leaves doubt.
  if statements[1] then query(attempt, statements) end
  attempt.has_sent_commit = true
  query(attempt, { "COMMIT" })
  return { outcome = "done", detail = { {} } }
end

---Blocks.
---@param steps skyloom.Step[]
---@param writes boolean
---@return skyloom.StoreOutcome
---@return any
local function run(steps, writes)
  for try = 1, TRIES do
    local attempt, was_connected = { db = connection }, connection ~= nil
    local ok, result = within(PATIENCE_TICKS, transact, attempt, steps, writes)
    last_used = skynet.now()
    if ok then return result.outcome, result.detail end
    -- Closing the connection rolls back whatever is open.
    attempt.is_abandoned, connection = true, nil
    if attempt.db then skynet.fork(pcall, attempt.db.disconnect, attempt.db) end
    local problem = result == channel.error and "the connection was lost" or tostring(result)
    if attempt.has_sent_commit then return "unknown", problem end
    local was_cut = was_connected and not attempt.errno and not problem:find "^no answer"
    local may_pass = was_cut or attempt.errno == DEADLOCK
    if not may_pass or try == TRIES then return attempt.errno and "failed" or "unreachable", problem end
  end
  error "unreachable"
end

function engine.run(steps, writes)
  return exclusively(run, steps, writes)
end

skynet.fork(function()
  while true do
    skynet.sleep(PING_TICKS)
    if connection and skynet.now() - last_used >= PING_TICKS then engine.run({ { sql = "DO 0" } }, false) end
  end
end)

return engine
