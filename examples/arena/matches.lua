-- The rooms that are playing, and the replays of those that have ended.
local json = require "skyloom.json"
local lockstep = require "skyloom.lockstep"
local log = require "skyloom.log"
local rules = require "game.rules"
local skynet = require "skynet"

local MAX_REPLAYS <const> = 50

---@class arena.Plan
---@field id string
---@field names string[] of the people, by slot
---@field ships integer
---@field seconds integer

---@type { id: string, names: string[], ships: integer, winner: string?, path: string }[] the newest first
local ended = {}

local matches = {}

---Blocks.
---@param plan arena.Plan
---@param path string
---@param winner string?
local function keep_replay(plan, path, winner)
  table.insert(ended, 1, { id = plan.id, names = plan.names, ships = plan.ships, winner = winner, path = path })
  if #ended <= MAX_REPLAYS then return end
  local _, problem = lockstep.remove_replay(table.remove(ended).path)
  if problem then log.warn(problem) end
end

---Blocks, and raises if the replay cannot be created.
---@param plan arena.Plan
---@param on_end fun()
---@return skyloom.Room
function matches.open(plan, on_end)
  local path, room = ("%s/%s.replay"):format(skynet.getenv "replay_folder", plan.id), nil
  room = lockstep.room {
    game = "game.arena", players = plan.ships, data = { names = plan.names, seconds = plan.seconds },
    rate_hz = rules.RATE_HZ, input_delay = 0, on_drop = "ai", wait_ms = 20000, max_spectators = 32, replay = path,
    -- The room would wait for the bots' slots too.
    on_join = function()
      if (room:status().absent[1] or math.huge) > #plan.names then room:begin() end
    end,
    on_end = function(reason, result)
      on_end()
      keep_replay(plan, path, result and result.winner)
      local outcome = result and ("at frame %d, with the hash %016x"):format(result.frame, result.hash)
      skynet.error(("%s has ended %s"):format(path, outcome or "early: " .. reason))
    end,
  }
  return room
end

---@return table[] summaries the newest first
function matches.replays()
  local list = json.array()
  for index, match in ipairs(ended) do
    list[index] = { id = match.id, names = match.names, ships = match.ships, winner = match.winner }
  end
  return list
end

---@param id string?
---@return boolean # whether that match is among those listed
function matches.has_replay(id)
  for _, match in ipairs(ended) do
    if match.id == id then return true end
  end
  return false
end

return matches
