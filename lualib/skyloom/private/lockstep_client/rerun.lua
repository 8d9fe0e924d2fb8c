-- Runs a game for `skyloom replay`, which reads the file and compares the states. Nothing here blocks.
local simulation = require "skyloom.simulation"
local start = require "skyloom.private.lockstep_client.start"
local states = require "skyloom.state"

local INSTRUCTIONS_PER_LOOK <const> = 100000

---@param match skyloom.MatchStart
---@param base integer the keyframe to go from
---@param encoded string its state
---@param read skyloom.ReadSource
---@param is_stopped fun(): boolean
---@return integer code_hash
---@return string state encoded
---@return function advance runs a frame, and gives the encoded state and whether the game has a result
return function(match, base, encoded, read, is_stopped)
  -- The sandbox adds the game's line.
  debug.sethook(function()
    if is_stopped() then error("stopped", 0) end
  end, "", INSTRUCTIONS_PER_LOOK)
  local game = simulation.load(match.game, read)
  local state = base > 0 and states.decode(encoded) or start.state(game, match)
  return game.code_hash, states.encode(state), function(frame, inputs, joined, left, wants_result)
    game:advance(state, frame, inputs, joined, left)
    return states.encode(state), wants_result and game:result(state) ~= nil
  end
end
