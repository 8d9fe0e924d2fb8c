-- Plays a lockstep match from a service, for bots and tests. It connects, keeps the time, and reconnects.
local skynet = require "skynet"
local dial = require "skyloom.private.ports.dial"
local host = require "skyloom.private.host"
local open_line = require "skyloom.private.lockstep_client.line"
local options = require "skyloom.private.options"

local NUMBERS <const> = { timeout_ms = { 60000, 1, options.A_DAY_MS } }
local LONGEST_PAUSE_MS <const> = 500
---A connection that ends sooner than this counts as a failure, so that such are not made in a tight loop.
local SOUND_MS <const> = 1000
---For the room to answer a leave. A socket that is closed with bytes unread may lose what it has just sent.
local LINGER_MS <const> = 1000

---@class skyloom.MatchDriver
---@field match skyloom.Match
---@field address skyloom.PortAddress
---@field line skyloom.RoomLine?
---@field opened_at integer
---@field is_dialing boolean
---@field dial_at integer
---@field failures integer in a row
---@field problem string why the last connection ended
---@field is_woken boolean
---@field is_done boolean
local Driver = {}
Driver.__index = Driver

function Driver:wake()
  self.is_woken = true
  skynet.wakeup(self)
end

---@param why string
function Driver:hang_up(why)
  local line, now = self.line, host.now_ms()
  self.failures = line and now >= self.opened_at + SOUND_MS and 0 or self.failures + 1
  self.dial_at = now + math.random(0, math.min(25 << math.min(self.failures, 8), LONGEST_PAUSE_MS))
  self.line, self.problem = nil, line and select(2, self.match:needs_connection(now)) or why
  self.match:disconnect()
  if line then line.close() end
  self:wake()
end

---Blocks.
function Driver:dial()
  local ok, line
  ok, line = pcall(open_line, self.address, function(bytes)
    if self.line ~= line then return end
    self.match:receive(bytes, host.now_ms())
    self:wake()
  end, function(why)
    if self.line == line then self:hang_up(why) end
  end)
  self.is_dialing = false
  if self.is_done or self.match.ending then return ok and line.close() end
  if not ok then return self:hang_up(tostring(line)) end
  self.line, self.opened_at = line, host.now_ms()
  self.match:connect(self.opened_at)
  self:wake()
end

---Blocks until something happens, or for that long.
---@param wait_ms integer
function Driver:rest(wait_ms)
  if self.is_woken or wait_ms == 0 then return skynet.yield() end
  skynet.sleep((wait_ms + 9) // 10, self)
end

---Blocks if a callback does.
---@return integer wait_ms
function Driver:update()
  local match, now = self.match, host.now_ms()
  if match:needs_connection(now) then
    if self.line then self:hang_up "the room is silent" end
    if not self.is_dialing and now >= self.dial_at then
      self.is_dialing = true
      skynet.fork(self.dial, self)
    end
  end
  local bytes, wait_ms = match:update(now)
  self.is_woken = false
  if self.line and bytes ~= "" then self.line.send(bytes) end
  return wait_ms
end

function Driver:__close()
  self.is_done, self.match.wake = true, nil
  self:hang_up "closed by this side"
end

local client = {}

---Blocks until the match is over for this client. Raises what its callbacks raise. They may block, but the client is
---silent meanwhile. TLS checks the server only with the config's `tls_verify`. A host name with `udp://` holds up the
---service while it is resolved.
---@param match skyloom.Match
---@param address string
---@param given? { timeout_ms: integer? } how long it may be out of the room; 60 s by default
---@return string code that of `match.ending`, or "unreachable", after which the match may be played again
---@return string text
function client.play(match, address, given)
  if type(match) ~= "table" or not match.update then error("the first argument must be a match", 2) end
  if match.wake then error("the match is already being played", 2) end
  local timeout_ms = options.read("lockstep.client", given or {}, {}, NUMBERS).timeout_ms
  local driver <close> = setmetatable({
    match = match, address = dial.parse(address, true), opened_at = 0, is_dialing = false, dial_at = 0, failures = 0,
    problem = "no room has answered", is_woken = false, is_done = false,
  }, Driver)
  match.wake = function() driver:wake() end
  local seated_at = host.now_ms()
  while true do
    local wait_ms, now = driver:update(), host.now_ms()
    if match.ending then
      if not match.is_connected or now > seated_at + LINGER_MS then return match.ending.code, match.ending.text end
    elseif match.is_connected then
      seated_at = now
    elseif now > seated_at + timeout_ms and wait_ms > 0 then
      return "unreachable", driver.problem
    end
    driver:rest(wait_ms)
  end
end

return client
