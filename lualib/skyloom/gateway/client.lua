-- A client of `skyloom.gateway`, for bots and tests. It reconnects, resends its calls and recovers its pushes.
local skynet = require "skynet"
local agenda = require "skyloom.private.time.agenda"
local crypt = require "skynet.crypt"
local dial = require "skyloom.private.ports.dial"
local Line = require "skyloom.private.gateway.line"
local options = require "skyloom.private.options"
local values = require "skyloom.private.gateway.values"

local VERSION <const> = 1
---For a login. It grows, since a slow gateway is better than none.
local FIRST_LOGIN_TICKS <const>, LONGEST_LOGIN_TICKS <const> = 500, 2000
local LONGEST_PAUSE_TICKS <const> = 50
---A connection that ends sooner than this counts as a failure, so that such are not made in a tight loop.
local SOUND_TICKS <const> = 100
local NUMBERS <const> = { timeout_ms = { 60000, 1, options.A_DAY_MS } }
local TYPES <const> = {
  addresses = "table", credentials = "any", on_push = "function", on_reload = "function", on_dropped = "function",
  on_connect = "function", on_disconnect = "function", on_close = "function",
}

---Each callback starts in order in a coroutine of its own, and may block.
---@class skyloom.ClientOptions
---@field addresses string[] each `tcp://`, `tls://`, `ws://` or `wss://`
---@field credentials any or a function that gives them, and may block
---@field timeout_ms? integer for `connect`, and for each call; 60,000 by default
---@field on_push? fun(name: string, ...) may run before `connect` has returned, as may `on_reload`
---@field on_reload? fun() pushes are lost, so fetch the state again
---@field on_dropped? fun(method: string, code: string, text: string) an event did not run; by default that is logged
---@field on_connect? fun(resumed: boolean) for each connection
---@field on_disconnect? fun(text: string) for each connection
---@field on_close? fun(code: string, text: string) the gateway has ended the session

---A coroutine's wait for `connect` or for a call.
---@class skyloom.ClientWait
---@field client skyloom.GatewayClient
---@field due integer?
---@field outcome table?
---@field id integer?
---@field tail string? a call's JSON, from its method on
---@field was_sent boolean?

---@class skyloom.GatewayClient
---@field id skyloom.EntityId
---@field package options skyloom.ClientOptions
---@field package session string
---@field package attempt integer
---@field package failures integer in a row
---@field package problem string why the last connection ended
---@field package line skyloom.Line? once it has logged in
---@field package stream string?
---@field package seen integer
---@field package limits table
---@field package calls table<integer, skyloom.ClientWait> that are unanswered, by id
---@field package answered integer
---@field package sent integer the last id that this connection has carried
---@field package last_id integer
---@field package connecting skyloom.ClientWait
---@field package ending string? why the session is over
local Client = {}
Client.__index = Client

---@param self skyloom.GatewayClient
---@param name string
local function tell(self, name, ...)
  local callback = self.options[name]
  if callback then skynet.fork(callback, ...) end
end

---- Waiting ----

---@param wait skyloom.ClientWait
local function conclude(wait, ...)
  if wait.outcome then return end
  wait.outcome = table.pack(...)
  agenda.cancel(wait.due, wait)
  skynet.wakeup(wait)
end

---Blocks.
---@param wait skyloom.ClientWait
---@param on_timeout fun(wait: skyloom.ClientWait)
---@return any ...
local function await(wait, on_timeout)
  wait.due = skynet.now() + math.ceil(wait.client.options.timeout_ms / 10) + 1
  agenda.add(wait.due, wait, on_timeout)
  while not wait.outcome do skynet.wait(wait) end
  return table.unpack(wait.outcome, 1, wait.outcome.n)
end

---- Calls ----

---Sends the calls that this connection has not carried, as far as the protocol lets it.
---@param self skyloom.GatewayClient
local function send_calls(self)
  while self.answered < self.last_id and not self.calls[self.answered + 1] do self.answered = self.answered + 1 end
  local line, last = self.line, math.min(self.last_id, self.answered + values.MAX_OPEN_CALLS)
  if not line then return end
  for id = math.max(self.sent, self.answered) + 1, last do
    local call = self.calls[id]
    if call then
      call.was_sent = true
      line:send(('["call",%d,%d,%s'):format(id, self.answered, call.tail))
    end
  end
  self.sent = last
end

---@param self skyloom.GatewayClient
---@param id integer
local function finish_call(self, id, ...)
  local call = self.calls[id]
  if not call then return end
  self.calls[id] = nil
  conclude(call, ...)
  send_calls(self)
end

---@param call skyloom.ClientWait
---@param text? string
local function abandon_call(call, text)
  local code = call.was_sent and "unknown" or "failed"
  finish_call(call.client, call.id, false, code, text or "no answer has come in time")
end

---@param self skyloom.GatewayClient
---@param code string
---@param text string
local function end_session(self, code, text)
  local line = self.line
  self.ending, self.line = self.ending or text, nil
  for _, call in pairs(self.calls) do abandon_call(call, "the session has ended: " .. text) end
  conclude(self.connecting, nil, text, code)
  if line then skynet.fork(line.close, line) end
end

---- Connections ----

---@type table<string, fun(self: skyloom.GatewayClient, ...)>
local hear = {}

function hear.reply(self, id, ...) finish_call(self, id, true, ...) end
function hear.error(self, id, code, text) finish_call(self, id, false, code, text) end

---@param self skyloom.GatewayClient
function hear.ping(self) self.line:send(('["pong",%d]'):format(self.seen)) end

function hear.push(self, number, ...)
  self.seen = number
  tell(self, "on_push", ...)
end

function hear.reload(self, stream, seen)
  self.stream, self.seen = stream, seen
  tell(self, "on_reload")
end

---@param self skyloom.GatewayClient
function hear.dropped(self, method, code, text)
  if self.options.on_dropped then return tell(self, "on_dropped", method, code, text) end
  skynet.error(("gateway client: the event %q was dropped, as %s: %q"):format(method, code, text))
end

---Blocks, and raises if there is no answer.
---@param self skyloom.GatewayClient
---@param line skyloom.Line
---@param credentials any
---@param ticks integer
---@return any[] answer
local function log_in(self, line, credentials, ticks)
  local login = { "login", VERSION, credentials, self.session, self.attempt, self.stream, self.seen }
  local text, problem = values.encode(table.unpack(login, 1, self.stream and 7 or 5))
  if not text then return { "bye", "invalid", "the credentials cannot be sent: " .. problem } end
  line:send(text)
  local answer
  repeat answer = line:receive(ticks) until answer[1] == "welcome" or answer[1] == "bye"
  return answer
end

---Blocks for a connection's whole life. Gives what its `bye` says, or raises.
---@param self skyloom.GatewayClient
---@param address skyloom.PortAddress
---@return string? code nil if this side has ended it
---@return string? text
local function converse(self, address)
  local credentials = self.options.credentials
  if type(credentials) == "function" then credentials = credentials() end
  if self.ending then return end
  local ticks = math.min(FIRST_LOGIN_TICKS * (self.failures + 1), LONGEST_LOGIN_TICKS)
  local line <close> = Line.open(address, ticks)
  if self.ending then return end
  local answer = log_in(self, line, credentials, ticks)
  if answer[1] == "bye" or self.ending then return answer[2], answer[3] end

  local resumed, began = self.stream ~= nil, skynet.now()
  self.id, self.stream, self.seen, self.limits = table.unpack(answer, 2, 5)
  self.line, self.sent = line, 0
  tell(self, "on_connect", resumed)
  conclude(self.connecting, self)
  send_calls(self)
  while true do
    local message, count = line:receive(self.limits.heartbeat_ms // 5 + 1)
    if self.line ~= line then return end
    if skynet.now() >= began + SOUND_TICKS then self.failures = 0 end
    if message[1] == "bye" then return message[2], message[3] end
    local handler = hear[message[1]]
    if handler then handler(self, table.unpack(message, 2, count)) end
  end
end

---Blocks until the session ends.
---@param self skyloom.GatewayClient
---@param addresses skyloom.PortAddress[]
local function keep_connected(self, addresses)
  while not self.ending do
    self.attempt = self.attempt + 1
    local welcome = self.limits
    local ok, code, text = pcall(converse, self, addresses[(self.attempt - 1) % #addresses + 1])
    self.line, self.problem = nil, ok and (text or "closed by this side") or tostring(code)
    if self.ending then return end
    if self.limits ~= welcome then tell(self, "on_disconnect", self.problem) end
    if ok and code and code ~= "retry" then
      if self.stream then tell(self, "on_close", code, text) end
      return end_session(self, code, self.problem)
    end
    self.failures = self.failures + 1
    local longest = math.min(5 << math.min(self.failures, 8), LONGEST_PAUSE_TICKS)
    if self.failures > 1 then skynet.sleep(math.random(longest)) end
  end
end

---- What a program uses ----

---@param self skyloom.GatewayClient
---@param head_bytes integer what will come before the method
---@param method string
---@return string? tail of the message, from the method on
---@return string? problem
local function encode_tail(self, head_bytes, method, ...)
  if type(method) ~= "string" then error("a method's name is a string, not " .. type(method), 3) end
  local text, problem = values.encode(method, ...)
  if not text then return nil, problem end
  local limit = self.limits.max_message_bytes
  if head_bytes + #text - 1 > limit then return nil, ("it takes over the gateway's %d bytes"):format(limit) end
  return text:sub(2)
end

---Runs a command or a query. Blocks. If the time or the session ends first, the code is "unknown" if it may have run,
---and otherwise "failed".
---@param method string
---@return boolean ok
---@return any ... the results, or a code and a text
function Client:call(method, ...)
  local id = self.last_id + 1
  local tail, problem = encode_tail(self, #'["call",,,' + 2 * #tostring(id), method, ...)
  if not tail then return false, "invalid", problem end
  if self.ending then return false, "failed", "the session has ended: " .. self.ending end
  local call = { client = self, id = id, tail = tail }
  self.calls[id], self.last_id = call, id
  send_calls(self)
  return await(call, abandon_call)
end

---Sends an event, which is never resent.
---@param method string
---@return boolean sent false if there is no connection now, or it is invalid
function Client:send(method, ...)
  local tail, problem = encode_tail(self, #'["send",', method, ...)
  if not tail then hear.dropped(self, method, "invalid", problem) end
  return tail ~= nil and self.line ~= nil and self.line:send('["send",' .. tail)
end

---Cuts the connection, and makes another.
function Client:reconnect()
  local line = self.line
  self.line, self.failures = nil, 0
  if line then skynet.fork(line.close, line) end
end

---Ends the session.
function Client:close()
  end_session(self, "failed", "it has been closed")
end

local client = {}

---@param wait skyloom.ClientWait
local function give_up_connecting(wait)
  if not wait.outcome then end_session(wait.client, "failed", "cannot log in: " .. wait.client.problem) end
end

---Blocks until the client has logged in. Raises for a bad option.
---@param given skyloom.ClientOptions
---@return skyloom.GatewayClient?
---@return string? text
---@return string? code that of the gateway's `bye`, or "failed" after `timeout_ms`
function client.connect(given)
  local read, addresses = options.read("gateway.client", given, TYPES, NUMBERS), {}
  for index, address in ipairs(read.addresses or {}) do addresses[index] = dial.parse(address) end
  options.expect("gateway.client", addresses[1], "addresses must list at least one gateway")
  local self = setmetatable({
    options = read, session = crypt.hexencode(crypt.randomkey() .. crypt.randomkey()), attempt = 0, failures = 0,
    problem = "no gateway has answered", seen = 0, calls = {}, answered = 0, sent = 0, last_id = 0,
  }, Client)
  self.connecting = { client = self }
  skynet.fork(keep_connected, self, addresses)
  return await(self.connecting, give_up_connecting)
end

return client
