-- The page's Lua: a match or a replay, behind functions that JavaScript calls. The bridge cuts a string at a zero byte
-- and rounds large integers, so bytes and hashes cross it in hex, and whatever has parts as JSON.
local replay = require "skyloom.replay"
local rollback = require "skyloom.rollback"
local rules = require "game.rules"
local states = require "skyloom.state"

local arena = require("skyloom.simulation").load "game.arena"

---@class arena.Page
---@field match skyloom.RollbackMatch
---@field recording skyloom.Recording
---@field playback skyloom.Playback
local page = {}

---@param char string
---@return string
local function to_hex(char) return ("%02x"):format(char:byte()) end

---@param pair string
---@return string
local function from_hex(pair) return string.char(tonumber(pair, 16)) end

---@param value any plain data; an empty table is a list
---@return string
local function to_json(value)
  if type(value) == "string" then
    return '"' .. value:gsub('[%c"\\]', function(char) return "\\u00" .. to_hex(char) end) .. '"'
  end
  if type(value) ~= "table" then return tostring(value) end
  local parts = {}
  if value[1] or not next(value) then
    for index, item in ipairs(value) do parts[index] = to_json(item) end
    return "[" .. table.concat(parts, ",") .. "]"
  end
  for key, item in pairs(value) do parts[#parts + 1] = to_json(tostring(key)) .. ":" .. to_json(item) end
  return "{" .. table.concat(parts, ",") .. "}"
end

---@return string json
function page.rules()
  return to_json(rules)
end

---- A match ----

---@param ticket string
---@param session integer from the browser, since a new Lua here has little to seed `math.random` with
function page.join(ticket, session)
  page.match = rollback.match { ticket = ticket, session = session, simulation = arena, max_prediction = 8 }
end

---@param now_ms number
---@return boolean
function page.needs_connection(now_ms) return (page.match:needs_connection(now_ms)) end

---@param now_ms number
function page.connect(now_ms) page.match:connect(now_ms) end

function page.disconnect() page.match:disconnect() end

function page.leave() page.match:leave() end

---@param hex string
---@param now_ms number
function page.receive(hex, now_ms) page.match:receive((hex:gsub("..", from_hex)), now_ms) end

---@param input integer
---@param now_ms number
---@return string hex to send
function page.update(input, now_ms)
  page.match:input(input)
  return (page.match:update(now_ms):gsub(".", to_hex))
end

---@param now_ms number
---@return string json
function page.match_view(now_ms)
  local match = page.match
  local previous, state, fraction = match:view(now_ms)
  return to_json {
    previous = previous and previous.ships, state = state, fraction = fraction, slot = match.slot, phase = match.phase,
    is_connected = match.is_connected, round_trip_ms = match.round_trip_ms, rollbacks = match:stats().rollbacks,
    ending = match.ending, frame = match.confirmed_frame,
    hash = match.ending and state and ("%016x"):format(states.hash(match.confirmed_state)),
  }
end

---- A replay ----

---@param path string in the Lua's own file system
---@return string? problem
function page.open_replay(path)
  local file <close> = assert(io.open(path, "rb"))
  local recording, problem = replay.parse(file:read "a")
  if not recording then return problem end
  if recording.start.code_hash ~= arena.code_hash then return "it is of another game, or another version of it" end
  page.recording, page.playback = recording, recording:play(arena)
end

---@param frame integer
function page.seek(frame) page.playback:seek(frame) end

---@param elapsed_ms number
---@param speed number
---@return string json
function page.replay_view(elapsed_ms, speed)
  local playback = page.playback
  playback.speed = speed
  playback:update(elapsed_ms)
  local previous, state, fraction = playback:view()
  local hash, recorded = states.hash(state), page.recording:hash(playback.frame)
  return to_json {
    previous = previous.ships, state = state, fraction = fraction, frame = playback.frame,
    last_frame = page.recording.last_frame, hash = ("%016x"):format(hash),
    is_as_recorded = recorded and recorded == hash & 0xFFFFFFFF,
  }
end

return page
