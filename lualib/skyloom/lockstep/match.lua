-- A player's or a spectator's side of a lockstep match. Plain Lua 5.4: the caller brings the time and the bytes, and
-- nothing here blocks.
local Match = require "skyloom.private.lockstep_client.match"

local match = {}

---@param options skyloom.MatchOptions
---@return skyloom.Match
function match.new(options)
  return Match.new(Match, options, {})
end

return match
