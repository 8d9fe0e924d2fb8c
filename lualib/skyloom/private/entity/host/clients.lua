-- An entity's side of a player's connection: which one is current, and which commands it has had.
local skynet = require "skynet"
local agenda = require "skyloom.private.time.agenda"
local intake = require "skyloom.private.entity.host.intake"
local journal = require "skyloom.private.entity.host.journal"
local notices = require "skyloom.private.entity.host.notices"
local push_stream = require "skyloom.private.entity.host.push_stream"
local shards = require "skyloom.private.entity.host.shards"
local timers = require "skyloom.private.entity.host.timers"

local KEPT_REPLIES <const>, KEPT_BYTES <const> = 32, 256 << 10
local REPLACED <const> = "the player has logged in again"

---The stored part.
---@class skyloom.Session
---@field id string chosen by the client
---@field attempt integer of its latest login
---@field link skyloom.ClientLink?
---@field heard integer? when the link's gateway last spoke, in Unix milliseconds, if the entity was put away
---@field kicked string? the reason, once the entity has ended the session
---@field sequence integer of its last command
---@field replies table<integer, string> by sequence: "+" and packed results, "-" and an error, or "?" if it is lost
---@field stream integer? with `pushed`, if the entity was put away in good order
---@field pushed integer?

---@class skyloom.GatewayWatch
---@field resident skyloom.Resident
---@field heard integer a tick
---@field due integer?

local clients = {}

---- Notices ----

---@param resident skyloom.Resident
---@param push string
local function emit(resident, push)
  local pushes = resident.pushes
  if pushes then push_stream.add(pushes, push) end
end

---@param resident skyloom.Resident
---@param push string its packed name and values
function clients.push(resident, push)
  local pushes = resident.pushes
  if not pushes then return end
  if resident.unit or resident.flying then return journal.after(resident, emit, resident, push) end
  return push_stream.add(pushes, push)
end

---Tells the client that its event has not run.
---@param resident skyloom.Resident
---@param request skyloom.Request
---@param reason string
function clients.report_dropped(resident, request, reason)
  local books = resident.books
  local link = books and request.generation == books.generation and books.session and books.session.link
  if link then notices.send(link, "dropped", request.method, reason) end
end

---- A gateway's silence ----

---@param resident skyloom.Resident
local function unwatch(resident)
  local watch = resident.watch
  if watch then agenda.cancel(watch.due, watch) end
  resident.watch = nil
end

---@param resident skyloom.Resident
---@return integer? # the tick at which its gateway counts as gone
local function silence_deadline(resident)
  local watch = resident.watch
  return watch and watch.heard + resident.books.session.link.patience or nil
end

---@param watch skyloom.GatewayWatch
local function check_silence(watch)
  local resident = watch.resident
  if resident.watch ~= watch or resident.is_discarded then return end
  local now, deadline = skynet.now(), silence_deadline(resident)
  if now >= deadline then intake.add_own(resident, "@silent") end
  -- Rounded, so that many entities share a timer.
  watch.due = now < deadline and deadline + -deadline % 10 or now + resident.books.session.link.patience
  agenda.add(watch.due, watch, check_silence)
end

---@param resident skyloom.Resident
---@param heard integer
local function start_watch(resident, heard)
  local watch = { resident = resident, heard = heard, due = nil }
  resident.watch = watch
  check_silence(watch)
end

---@param resident skyloom.Resident whose gateway has just spoken
function clients.hear(resident)
  if resident.watch then resident.watch.heard = skynet.now() end
end

---@param resident skyloom.Resident
---@return boolean
function clients.is_silent(resident)
  return skynet.now() >= (silence_deadline(resident) or math.huge)
end

---- Connections ----

---Ends the current connection, if there is one. Its late messages carry the wrong generation from now on.
---@param resident skyloom.Resident
---@param code? "replaced"|"kicked"|"retry" if the gateway is to be told
---@param reason? string
---@return boolean existed
function clients.detach(resident, code, reason)
  local books = resident.books
  local link = books.session and books.session.link
  if not link then return false end
  unwatch(resident)
  books.generation, books.session.link, journal.unit(resident).has_row = books.generation + 1, nil, true
  -- A push that was made just before a kick still arrives.
  journal.after(resident, push_stream.disconnect, resident.pushes, link)
  if code then journal.after(resident, notices.send, link, "bye", code, reason or "") end
  return true
end

---Ends the session too, so that a client which is away, or misses the notice, cannot resume it.
---@param resident skyloom.Resident
---@param reason string
---@return boolean was_connected
function clients.kick(resident, reason)
  local session = resident.books.session
  if not session or session.kicked then return false end
  session.kicked, journal.unit(resident).has_row = reason, true
  return clients.detach(resident, "kicked", reason)
end

---@param resident skyloom.Resident
---@param link skyloom.ClientLink
---@param id string the session
---@param attempt integer
---@param resumes boolean whether the client has been in that session before
---@return "begun"|"resumed"|"repeated"|"replaced"|"kicked" outcome the last two are refusals
---@return string? reason
function clients.attach(resident, link, id, attempt, resumes)
  local books = resident.books
  local session = books.session
  if session and session.id == id then
    if session.kicked then return "kicked", session.kicked end
    local old = session.link
    if old and old.connection == link.connection and old.gateway == link.gateway then return "repeated" end
    if attempt <= session.attempt then return "replaced", REPLACED end
  elseif session and resumes then
    return "replaced", REPLACED
  end
  clients.detach(resident, "replaced", REPLACED)
  local resumed = resumes and session ~= nil
  if not resumed then
    books.session = { id = id, attempt = attempt, sequence = 0, replies = {} }
    resident.pushes = push_stream.new(shards.stamp(resident.shard), 0)
  end
  books.generation, journal.unit(resident).has_row = (books.generation or 0) + 1, true
  books.session.link, books.session.attempt = link, attempt
  push_stream.connect(resident.pushes, link)
  start_watch(resident, skynet.now())
  return resumed and "resumed" or "begun"
end

---@param resident skyloom.Resident that has just been loaded
function clients.wake(resident)
  local session = resident.books.session
  resident.pushes = nil
  unwatch(resident)
  if not session then return end
  resident.pushes = push_stream.new(session.stream or shards.stamp(resident.shard), session.pushed or 0)
  if session.link then
    local silent_ticks = session.heard and math.max(0, timers.clock() - session.heard) // 10 or 0
    push_stream.connect(resident.pushes, session.link)
    start_watch(resident, skynet.now() - silent_ticks)
  end
  if not session.stream then return end
  -- The next push waits for this write, so that a crash after it cannot reuse its number.
  session.stream, session.pushed, session.heard, journal.unit(resident).has_row = nil, nil, nil, true
end

---Lets the stream go on under the next owner.
---@param resident skyloom.Resident with nothing left to commit
function clients.put_away(resident)
  local session, pushes, watch = resident.books.session, resident.pushes, resident.watch
  resident.pushes = nil
  unwatch(resident)
  if not session or not pushes or not (session.link or resident.shard.phase ~= "open") then return end
  session.heard = watch and timers.clock() - (skynet.now() - watch.heard) * 10 or nil
  session.stream, session.pushed, journal.unit(resident).has_row = pushes.id, pushes.last, true
end

---- Commands ----

---@param resident skyloom.Resident
---@param sequence integer
---@return boolean? ok nil if the command is new
---@return string payload
---@return skyloom.FailureCode?
function clients.earlier_reply(resident, sequence)
  local session = resident.books.session --[[@as skyloom.Session]]
  if sequence > session.sequence then return nil, "" end
  local reply = session.replies[sequence]
  if not reply then return false, "a later command of its client has run before it", "overtaken" end
  if reply == "?" then return false, "it has run, but its reply is no longer kept", "lost" end
  if reply:sub(1, 1) == "+" then return true, reply:sub(2) end
  return false, reply:sub(2), "refused"
end

---@param resident skyloom.Resident
---@param request skyloom.Request
---@param ok boolean
---@param payload string
function clients.record_reply(resident, request, ok, payload)
  local session = resident.books.session --[[@as skyloom.Session]]
  local sequence = request.sequence --[[@as integer]]
  local kept, bytes = { [sequence] = (ok and "+" or "-") .. payload }, #payload
  for earlier = sequence - 1, math.max(sequence - KEPT_REPLIES, request.answered or 0) + 1, -1 do
    local reply = session.replies[earlier]
    if reply then
      bytes = bytes + #reply
      kept[earlier] = (bytes <= KEPT_BYTES or reply:sub(1, 1) == "-") and reply or "?"
    end
  end
  session.sequence, session.replies, journal.unit(resident).has_row = sequence, kept, true
end

return clients
