-- Finds what a simulation keeps outside its state, by running each frame again from an earlier one.
local frames = require "skyloom.private.lockstep_client.frames"
local read_options = require("skyloom.private.options").read
local states = require "skyloom.state"

local NUMBERS <const> = {
  players = { false, 1, 60 }, frames = { 600, 1, frames.MAX }, depth = { 8, 1, 60 },
  seed = { 0, math.mininteger, math.maxinteger },
}

---@class skyloom.SyncTestOptions
---@field players integer
---@field frames? integer 600 by default
---@field depth? integer how far each rollback goes; 8 by default
---@field seed? integer 0 by default
---@field data? any
---@field input? fun(state: table, slot: integer, frame: integer): integer the game's `ai` by default

---@class skyloom.SyncMismatch
---@field frame integer the one whose rerun differed
---@field from integer the frame after which that rerun began
---@field differences skyloom.Difference[] with the first run on the left

---@param simulation skyloom.Simulation
---@param history table<integer, { frame: skyloom.Frame, state: string }>
---@param from integer
---@param through integer
---@return skyloom.SyncMismatch?
local function rerun(simulation, history, from, through)
  local state = states.decode(history[from].state)
  for number = from + 1, through do
    frames.run(simulation, state, history[number].frame)
    -- Equal bytes are what equal hashes stand for.
    if states.encode(state) ~= history[number].state then
      local first = states.decode(history[number].state)
      return { frame = number, from = from, differences = states.differences(first, state) }
    end
  end
end

---@param simulation skyloom.Simulation
---@param given skyloom.SyncTestOptions
---@return skyloom.SyncMismatch?
return function(simulation, given)
  local options = read_options("sync_test", given, { data = "any", input = "function" }, NUMBERS)
  local players, depth = options.players, options.depth
  if not (options.input or simulation.has_ai) then error("sync_test needs the option input, or a game with ai", 3) end
  local choose = options.input or function(state, slot, _) return simulation:ai(state, slot) end
  local state, frame = simulation:init(options.seed, players, options.data), frames.initial(players)
  local history = { [0] = { frame = frame, state = states.encode(state) } }
  for number = 1, options.frames do
    local inputs = {}
    for slot = 1, players do
      inputs[slot] = choose(state, slot, number)
      if math.type(inputs[slot]) ~= "integer" then error(("input gave no integer for slot %d"):format(slot), 3) end
    end
    frame = frames.after(frame, inputs, (1 << players) - 1)
    frames.run(simulation, state, frame)
    history[number], history[number - depth - 1] = { frame = frame, state = states.encode(state) }, nil
    local mismatch = rerun(simulation, history, math.max(number - depth, 0), number)
    if mismatch then return mismatch end
  end
end
