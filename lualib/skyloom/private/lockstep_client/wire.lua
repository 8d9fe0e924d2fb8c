-- The messages between a client and a room, from the client's side.
local bytes = require "skyloom.private.lockstep_client.bytes"
local frames = require "skyloom.private.lockstep_client.frames"
local start = require "skyloom.private.lockstep_client.start"

local number, sized = bytes.number, bytes.sized

local VERSION <const> = 1
local MAX_BYE_CHARACTERS <const> = 1024
local PHASES <const> = { [0] = "waiting", "running", "paused", "over" }
local BYE_CODES <const> = { "ended", "retry", "denied", "replaced", "kicked", "desync", "invalid", "version" }

local wire = { MAX_MESSAGE_BYTES = start.MAX_STATE_BYTES + 1024, LEAVE = sized "\8" }

---@param ticket string
---@param session integer
---@param attempt integer
---@param received integer
---@return string
function wire.hello(ticket, session, attempt, received)
  return sized("\1" .. number(VERSION) .. bytes.word(session) .. number(attempt) .. number(received) .. sized(ticket))
end

---@param frame integer
---@param input integer
---@return string
function wire.input(frame, input) return sized("\2" .. number(frame) .. bytes.signed(input)) end

---@param frame integer
---@return string
function wire.ack(frame) return sized("\3" .. number(frame)) end

---@param first_frame integer
---@param words string
---@return string
function wire.hashes(first_frame, words) return sized("\4" .. number(first_frame) .. words) end

---@param frame integer
---@param state string
---@return string
function wire.state(frame, state) return sized("\5" .. number(frame) .. sized(state)) end

---@param frame integer
---@return string
function wire.restored(frame) return sized("\6" .. number(frame)) end

---@param stamp integer
---@return string
function wire.ping(stamp) return sized("\7" .. number(stamp)) end

---Takes the next message, if it is whole. One over the limit is refused as soon as its length has come.
---@param stream skyloom.ByteReader
---@return string? message
---@return integer missing how many more bytes it needs at least
function wire.split(stream)
  if stream:remaining() == 0 then return nil, 1 end
  local at = stream.at
  local has_size, size = pcall(stream.number, stream)
  if not has_size and size ~= bytes.CUT_SHORT then error(size, 0) end
  local missing = 1
  if has_size then
    if size == 0 then error("a message is empty", 0) end
    if math.ult(wire.MAX_MESSAGE_BYTES, size) then error("a message is over the size limit", 0) end
    missing = size - stream:remaining()
    if missing <= 0 then return stream:take(size), 0 end
  end
  stream.at = at
  return nil, missing
end

---By kind. The fields of a table constructor may be evaluated in any order, so each is read first.
---@type (fun(from: skyloom.ByteReader, players: integer): table?)[]
local READERS <const> = {
  function(from)
    local slot = from:byte()
    local sealed = from:count()
    return { kind = "welcome", slot = slot, sealed = sealed, start = start.read(from) }
  end,
  function(from) return { kind = "frames", from = from } end,
  function(from, players)
    local frame_number = from:count()
    local frame = frames.read_next(frames.initial(players), from)
    frame.number, frame.joined = frame_number, {}
    return { kind = "keyframe", frame = frame, state = from:sized() }
  end,
  function(from)
    local phase = PHASES[from:byte()]
    if not phase then return nil end
    return { kind = "status", phase = phase, detail = phase == "over" and from:count() or
      phase == "running" and 0 or from:number() }
  end,
  function(from)
    local stamp = from:number()
    local sealed = from:count()
    return { kind = "pong", stamp = stamp, sealed = sealed, next_in_ms = from:count() }
  end,
  function(from) return { kind = "request", frame = from:count() } end,
  function(from)
    -- A code from a later server is final, as a kick is.
    local code = BYE_CODES[from:byte()] or "kicked"
    local text = from:text()
    return { kind = "bye", code = code, text = text:sub(1, (utf8.offset(text, MAX_BYE_CHARACTERS + 1) or 0) - 1) }
  end,
}

---@param message string
---@param players integer
---@return table? fields nil for what a later version has added
function wire.read(message, players)
  local read = READERS[message:byte()]
  return read and read(bytes.reader(message, 2), players)
end

return wire
