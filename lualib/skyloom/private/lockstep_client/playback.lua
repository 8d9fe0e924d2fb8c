-- Runs a recorded match through a simulation.
local frames = require "skyloom.private.lockstep_client.frames"
local start = require "skyloom.private.lockstep_client.start"
local states = require "skyloom.state"

---So that a speed which the machine cannot reach slows the match, and not each update more than the last.
local MAX_FRAMES_PER_UPDATE <const> = 1024

---Its methods raise what the simulation raises, after which only `seek` may be used.
---@class skyloom.Playback
---@field frame integer the last that has been run
---@field state table after that frame, to be read only
---@field speed number 1 at first; 0 stands still, and a negative one goes back
---@field package recording skyloom.Replay
---@field package simulation skyloom.Simulation
---@field package next_frame (fun(): skyloom.Frame?)? nil while the state may be half changed
---@field package position number in frames, from `frame - 1` to `frame`
---@field package previous table?
local Playback = {}
Playback.__index = Playback

---@param recording skyloom.Replay
---@param simulation skyloom.Simulation
---@return skyloom.Playback
function Playback.new(recording, simulation)
  local self = setmetatable({ recording = recording, simulation = simulation, speed = 1 }, Playback)
  self:seek(0)
  return self
end

---Runs the next frame. It takes no keyframe, so stepping from 0 tests the simulation.
---@return skyloom.Frame? frame nil at the end
function Playback:step()
  local next_frame = self.next_frame or error("the simulation has raised, so seek first", 2)
  local frame = next_frame()
  if not frame then return nil end
  self.next_frame, self.previous = nil, nil
  frames.run(self.simulation, self.state, frame)
  self.next_frame, self.frame, self.position = next_frame, frame.number, frame.number
  return frame
end

---Goes to a frame, from a keyframe if that is nearer.
---@param frame integer taken as 0 or as the last if it is beyond them
function Playback:seek(frame)
  local target = math.tointeger(frame) or error("a frame must be an integer", 2)
  local recording = self.recording
  target = math.max(0, math.min(target, recording.last_frame))
  if target ~= self.frame or not self.next_frame then
    -- The frame before is wanted too, for `view`.
    local keyframe = recording:keyframe(target - 1)
    local base = keyframe.frame.number
    if not self.next_frame or target < self.frame or base > self.frame then
      self.state, self.previous = start.state(self.simulation, recording.start, keyframe), nil
      self.frame, self.next_frame = base, recording:frames(base)
    end
    while self.frame < target do
      local previous = self.frame == target - 1 and states.copy(self.state) or nil
      self:step()
      self.previous = previous
    end
  end
  self.position = target
end

---Plays on at `speed`.
---@param elapsed_ms number since the last update
function Playback:update(elapsed_ms)
  local distance = elapsed_ms * self.speed * self.recording.start.rate_hz / 1000
  if distance ~= distance then error("the time or the speed is not a number", 2) end
  local position = self.position + math.min(distance, MAX_FRAMES_PER_UPDATE)
  position = math.max(0, math.min(position, self.recording.last_frame))
  self:seek(math.ceil(position))
  self.position = position
end

---What to draw.
---@return table previous
---@return table state
---@return number fraction of the way from the one to the other
function Playback:view()
  return self.previous or self.state, self.state, self.position - self.frame + 1
end

return Playback
