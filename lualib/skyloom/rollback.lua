-- Predicts ahead of an authoritative server, and repairs wrong predictions. Plain Lua 5.4; nothing here blocks.
-- The server has the last word, so a state may hold floats and metatables, which lockstep's may not.
-- `match` and `sync_test` are for lockstep. They load their modules when called, so that `new` needs only this file.
local getmetatable, next, type = getmetatable, next, type

local DEFAULTS <const> = { max_rollback = 8, snap_depth = 32 }
local MAX_FRAME <const> = 1 << 53

---@generic T
---@param value T
---@param copies? table<table, table> so that a table which is reached twice stays one table
---@return T
local function copy(value, copies)
  if type(value) ~= "table" then return value end
  copies = copies or {}
  if copies[value] then return copies[value] end
  local result = {}
  copies[value] = result
  for key, item in next, value do result[key] = type(item) == "table" and copy(item, copies) or item end
  local metatable = getmetatable(value)
  return type(metatable) == "table" and setmetatable(result, metatable) or result
end

---@param a any
---@param b any
---@param compared table<table, table<table, true>> the pairs that have been reached, which ends cycles
---@return boolean
local function equal(a, b, compared)
  if type(a) ~= "table" or type(b) ~= "table" then return a == b end
  local partners = compared[a] or {}
  if partners[b] then return true end
  compared[a], partners[b] = partners, true
  for key, item in next, a do
    if not equal(item, rawget(b, key), compared) then return false end
  end
  for key in next, b do
    if rawget(a, key) == nil then return false end
  end
  return true
end

---@alias skyloom.Simulate fun(state: any, frame: integer, inputs: any): any

---@class skyloom.Rollback
---@field package simulate skyloom.Simulate
---@field package max_rollback integer
---@field package snap_depth integer
---@field package history table<integer, { state: any, inputs: any }> by frame; no caller holds these tables
---@field package current any the caller's copy of the newest state
---@field package counts skyloom.RollbackStats
local Rollback = {}
Rollback.__index = Rollback

---@class skyloom.RollbackStats
---@field rollbacks integer wrong predictions that were repaired by rerunning
---@field max_rollback integer the most frames that one of them reran
---@field total_resim integer the frames that all of them reran
---@field corrections integer confirmations that agreed with the prediction
---@field forced_resets integer wrong predictions that were too old to rerun
---@field current_frame integer
---@field confirmed_frame integer

---@package
---@param state any which `simulate` may change
---@param frame integer
---@param inputs any
---@return any state
function Rollback:run(state, frame, inputs)
  state = self.simulate(state, frame, copy(inputs))
  if state == nil then error(("simulate gave no state for frame %d"):format(frame), 3) end
  return state
end

---Predicts the next frame. If `simulate` raises, nothing has changed.
---@param inputs any
---@return integer frame the first is 1
---@return any state
function Rollback:advance(inputs)
  local frame = self.counts.current_frame + 1
  local state = self:run(copy(self.history[frame - 1].state), frame, inputs)
  self.history[frame] = { state = copy(state), inputs = copy(inputs) }
  self.history[frame - self.snap_depth] = nil
  self.current, self.counts.current_frame = state, frame
  return frame, state
end

---Takes the server's word for a frame. If `simulate` raises, nothing has changed. States are compared by their raw
---contents, so any NaN causes a rollback. A table that is used as a key is neither copied nor looked into.
---@param frame integer
---@param server_state any after that frame
---@param inputs any the frame's true inputs
---@return boolean rolled whether a wrong prediction was replaced
---@return integer resimulated how many frames were rerun
---@return any state the newest
function Rollback:confirm(frame, server_state, inputs)
  if math.type(frame) ~= "integer" or frame > MAX_FRAME then error("a frame must be an integer of at most 2^53", 2) end
  local counts, history = self.counts, self.history
  if frame <= counts.confirmed_frame then return false, 0, self.current end
  if server_state == nil then error(("the server's state for frame %d is nil"):format(frame), 2) end

  local predicted, depth = history[frame], counts.current_frame - frame
  if predicted and equal(predicted.state, server_state, {}) then
    predicted.inputs, counts.confirmed_frame, counts.corrections = copy(inputs), frame, counts.corrections + 1
    return false, 0, self.current
  end

  local state = copy(server_state)
  local repaired = { [frame] = { state = copy(state), inputs = copy(inputs) } }
  if not predicted or depth > self.max_rollback then
    self.history, self.current, counts.current_frame, counts.confirmed_frame = repaired, state, frame, frame
    if depth > 0 then counts.forced_resets = counts.forced_resets + 1 end
    return depth > 0, 0, state
  end

  for later = frame + 1, frame + depth do
    state = self:run(state, later, history[later].inputs)
    repaired[later] = { state = copy(state), inputs = history[later].inputs }
  end
  table.move(repaired, frame, frame + depth, frame, history)
  self.current, counts.confirmed_frame = state, frame
  counts.rollbacks, counts.total_resim = counts.rollbacks + 1, counts.total_resim + depth
  counts.max_rollback = math.max(counts.max_rollback, depth)
  return true, depth, state
end

---@return integer frame the newest; 0 at first
function Rollback:frame()
  return self.counts.current_frame
end

---@return integer frame 0 at first
function Rollback:confirmed_frame()
  return self.counts.confirmed_frame
end

---@return integer frames how far the prediction is ahead of the server's word
function Rollback:prediction_gap()
  return self.counts.current_frame - self.counts.confirmed_frame
end

---@return any state the newest; changing it affects no snapshot and no later frame
function Rollback:state()
  return self.current
end

---@param frame integer
---@return any state a copy; nil for a frame that is not in the history
function Rollback:snapshot_at(frame)
  return self.history[frame] and copy(self.history[frame].state)
end

---@param frame integer
---@return any inputs a copy, of the true ones once the frame is confirmed; nil for a frame that is not in the history
function Rollback:inputs_at(frame)
  return self.history[frame] and copy(self.history[frame].inputs)
end

---@return skyloom.RollbackStats
function Rollback:stats()
  return copy(self.counts)
end

local rollback = {}

---`max_rollback` is the most frames that one `confirm` reruns. Keep `snap_depth`, the frames of history, above it.
---@param initial any the state at frame 0
---@param simulate skyloom.Simulate gives the next state, and may change the one that it is given
---@param options? { max_rollback: integer?, snap_depth: integer? } 8 and 32 frames by default
---@return skyloom.Rollback
function rollback.new(initial, simulate, options)
  if initial == nil then error("the initial state is nil", 2) end
  if type(simulate) ~= "function" then error("simulate must be a function, not " .. type(simulate), 2) end
  options = options or {}
  for name, value in pairs(options) do
    if not DEFAULTS[name] then error(("%s is not an option: there are max_rollback and snap_depth"):format(name), 2) end
    local least = name == "snap_depth" and 1 or 0
    if math.type(value) ~= "integer" or value < least then
      error(("%s must be an integer of at least %d"):format(name, least), 2)
    end
  end
  return setmetatable({
    simulate = simulate,
    max_rollback = options.max_rollback or DEFAULTS.max_rollback,
    snap_depth = options.snap_depth or DEFAULTS.snap_depth,
    history = { [0] = { state = copy(initial) } },
    current = copy(initial),
    counts = {
      rollbacks = 0, max_rollback = 0, total_resim = 0, corrections = 0, forced_resets = 0,
      current_frame = 0, confirmed_frame = 0,
    },
  }, Rollback)
end

---A lockstep match that runs ahead of its room, on guesses at the others' inputs. `max_prediction` is from 0 to 60, and
---a spectator predicts nothing. Pongs tell which frame an input sent now is in time for: it goes to that frame, and
---the match shows the one `input_delay` before it. An input that comes late is repaired as any wrong guess.
---@param options skyloom.RollbackMatchOptions
---@return skyloom.RollbackMatch
function rollback.match(options)
  return require("skyloom.private.lockstep_client.prediction").open(options)
end

---Plays a match with no room, and after each frame goes back and runs the last ones again.
---@param simulation skyloom.Simulation
---@param options skyloom.SyncTestOptions
---@return boolean ok
---@return skyloom.SyncMismatch? first
function rollback.sync_test(simulation, options)
  local mismatch = require("skyloom.private.lockstep_client.sync_test")(simulation, options)
  return not mismatch, mismatch
end

return rollback
