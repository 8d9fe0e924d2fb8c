-- A MySQL client's way to its server: one session after another, and what must carry over between them.
local socketchannel = require "skynet.socketchannel"
local requests = require "skyloom.private.mysql.requests"
local Session = require "skyloom.private.mysql.session"
local Transaction = require "skyloom.private.mysql.transaction"

local AUTOCOMMIT <const> = 2
local LOST <const> = "mysql: the connection was lost inside a transaction; run ROLLBACK or begin another to go on"

---@class skyloom.MysqlLink
---@field channel skynet.Channel
---@field session skyloom.MysqlSession the last that was ready for use
---@field package trial skyloom.MysqlSession? it is in `on_connect`
---@field package authenticator thread? which runs that
---@field package refusal any why the last login failed
---@field private transaction skyloom.MysqlTransaction
local Link = {}
Link.__index = Link

---Blocks.
---@package
---@param options skynet.MysqlOptions
---@param on_connect fun()
function Link:log_in(options, on_connect)
  local last, transaction = self.session, self.transaction
  transaction:disconnected()
  local session = Session.open(assert(self.channel:connect_once()), options)
  self.trial, self.authenticator = session, coroutine.running()
  on_connect()
  if not options.trust_backslashes then session:learn_charset() end
  -- Without this, what the game takes for a transaction would be stored a statement at a time.
  if last and last.replies.status & AUTOCOMMIT == 0 and session.replies.status & AUTOCOMMIT ~= 0 then
    local result = session:exchange(requests.query "SET autocommit = 0", false, false)
    if result.badresult then error("mysql: cannot turn autocommit off again: " .. result.err, 0) end
  end
  session.on_status = function(status) transaction:answered(status) end
  transaction:answered(session.replies.status)
  self.session = session
end

---It connects when it is first used.
---@param options skynet.MysqlOptions with its defaults filled in
---@param on_connect fun() may block, and use the link
---@return skyloom.MysqlLink
function Link.new(options, on_connect)
  local self = setmetatable({ transaction = Transaction.new() }, Link)
  self.channel = socketchannel.channel {
    host = options.host, port = options.port, nodelay = true, overload = options.overload,
    connect_timeout = options.connect_timeout,
    auth = function()
      local is_in, problem = pcall(self.log_in, self, options, on_connect)
      self.trial, self.authenticator, self.refusal = nil, nil, problem
      if not is_in then error(problem, 0) end
    end,
  }
  return self
end

---The latest session, which may have ended.
---@return skyloom.MysqlSession
function Link:latest()
  return self.authenticator == coroutine.running() and self.trial or self.session
end

---Blocks until there is a session. Raises if there is none, or if `sql` is part of a transaction that has been lost.
---@param sql? string what will be run
---@return skyloom.MysqlSession
function Link:connected(sql)
  local trial, last, transaction = self.trial, self.session, self.transaction
  if trial and self.authenticator == coroutine.running() then return trial end
  local is_in_transaction = sql and transaction:includes(sql)
  if is_in_transaction and transaction.is_lost then error(LOST, 0) end
  self.refusal = nil
  if not self.channel:connect_once() then error(self.refusal or socketchannel.error, 0) end
  if is_in_transaction and self.session ~= last then error(LOST, 0) end
  return self.session
end

function Link:close()
  self:latest():quit()
  self.channel:close()
end

return Link
