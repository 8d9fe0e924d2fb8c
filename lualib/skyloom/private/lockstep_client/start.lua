-- The start data of a match, and the states from which its frames are run.
local states = require "skyloom.state"

local FILLS <const> = { [0] = "repeat", "empty" }

---@class skyloom.MatchStart
---@field game string
---@field code_hash integer 0 if it is unknown
---@field seed integer
---@field players integer
---@field rate_hz integer
---@field input_delay integer
---@field fill "repeat"|"empty"
---@field data string empty, or for a Lua game an encoded state

---@class skyloom.Keyframe
---@field frame skyloom.Frame the last that went into it
---@field state string encoded; empty for frame 0

local start = { MAX_STATE_BYTES = 1 << 20 }

---@param from skyloom.ByteReader
---@return skyloom.MatchStart
function start.read(from)
  local players, rate_hz, input_delay, fill = from:take(4):byte(1, 4)
  if not FILLS[fill] then error("the fill is unknown", 0) end
  local seed = from:word()
  local code_hash = from:word()
  local game = from:text()
  local data = from:sized()
  if players < 1 or players > 60 then error("players must be from 1 to 60", 0) end
  if rate_hz < 1 or rate_hz > 60 then error("rate_hz must be from 1 to 60", 0) end
  if input_delay > 60 then error("input_delay must be from 0 to 60", 0) end
  if #game > 255 then error("the game's name is over 255 bytes", 0) end
  if #data > start.MAX_STATE_BYTES then error("the start data is over 1 MiB", 0) end
  return {
    game = game, code_hash = code_hash, seed = seed, players = players, rate_hz = rate_hz, input_delay = input_delay,
    fill = FILLS[fill], data = data,
  }
end

---@param simulation skyloom.Simulation
---@param match skyloom.MatchStart
---@param keyframe? skyloom.Keyframe frame 0's by default
---@return table state
function start.state(simulation, match, keyframe)
  if keyframe and keyframe.frame.number > 0 then
    local state = states.decode(keyframe.state)
    if type(state) ~= "table" then error(("the keyframe of frame %d is no table"):format(keyframe.frame.number), 0) end
    return state
  end
  if match.data == "" then return simulation:init(match.seed, match.players) end
  return simulation:init(match.seed, match.players, states.decode(match.data))
end

return start
