-- Input rollback: a match that shows frames before the room has sealed them.
--
-- It keeps two states, the confirmed one and the predicted one, and no snapshots between. Each frame is thus stepped
-- twice, but a rollback of any depth takes one copy, and what is hashed has never met a guess.
local frames = require "skyloom.private.lockstep_client.frames"
local Match = require "skyloom.private.lockstep_client.match"
local Queue = require "skyloom.private.lockstep_client.queue"
local recycle = require "skyloom.private.lockstep_client.recycle"
local states = require "skyloom.state"

local MAX_ORDERS <const> = 256

---@class skyloom.RollbackMatchOptions: skyloom.MatchOptions
---@field max_prediction? integer in frames

---@class skyloom.RollbackMatch: skyloom.Match
---@field protected options skyloom.RollbackMatchOptions
---@field private guesses skyloom.Fifo of the frames after the confirmed one, as they were run
---@field private is_wrong boolean the predicted state has come from a wrong guess
---@field private wanted skyloom.Fifo the held input, or the orders that have no frame yet
---@field private played skyloom.Fifo of a frame and this player's input, from the last that is confirmed on
---@field private is_viewed boolean
---@field private predicted table? it and the next mean nothing while there are no guesses
---@field private predicted_previous table?
---@field private counts { rollbacks: integer, max_rollback: integer, total_resim: integer }
local Prediction = setmetatable({}, Match)
Prediction.__index = Prediction

---@param given skyloom.RollbackMatchOptions
---@return skyloom.RollbackMatch
function Prediction.open(given)
  local self = Match.new(Prediction, given, { max_prediction = { 8, 0, 60 } })
  if not given.simulation then error("match: a prediction needs a simulation", 0) end
  self.guesses, self.wanted, self.played, self.is_wrong = Queue.new(), Queue.new(), Queue.new(), false
  self.counts = { rollbacks = 0, max_rollback = 0, total_resim = 0 }
  return self
end

---@param one skyloom.Frame
---@param other skyloom.Frame
---@return boolean
local function is_same(one, other)
  for slot, input in ipairs(one.inputs) do
    if other.inputs[slot] ~= input then return false end
  end
  return one.present == other.present
end

---@private
function Prediction:doubt()
  self.is_wrong, self.counts.rollbacks = true, self.counts.rollbacks + 1
end

---A confirmed frame is never held back, since the prediction does the pacing.
---@protected
function Prediction:due_at()
  return self.slot and 0 or Match.due_at(self)
end

---@protected
---@param began_at number?
function Prediction:show_confirmed(began_at)
  local guess = began_at and self.guesses:pop()
  if guess and not self.is_wrong and not is_same(guess, self.confirmed) then self:doubt() end
  if not guess or self.guesses:size() == 0 then
    -- If the frame was already being shown, its time goes on.
    Match.show_confirmed(self, not guess and began_at or nil)
    self.guesses, self.is_wrong = Queue.new(), false
  end
end

---@protected
---@param input integer
function Prediction:play(input)
  if self.start.fill == "repeat" then self.wanted:pop() end
  if self.wanted:size() == MAX_ORDERS then return false end
  self.wanted:push(input)
  return true
end

---@protected
function Prediction:previous_state()
  self.is_viewed = true
  if self.guesses:size() == 0 then return Match.previous_state(self) end
  return self.predicted_previous
end

---@private
---@param frame integer
function Prediction:send_input(frame)
  local input, played = self.wanted:get(1), self.played
  if input and self.seat:input_for(frame, input) then
    played:push { frame = frame, input = input }
    if self.start.fill == "empty" then self.wanted:pop() end
    -- With no input delay, its frame may be on show already.
    if frame <= self.frame and frame > self.confirmed_frame and not self.is_wrong then self:doubt() end
  end
  -- One is kept: if it came late, the room is about to hold it.
  while played:size() > 1 and played:get(2).frame <= self.confirmed_frame do played:pop() end
end

---The others go on holding their buttons, and give no orders.
---@private
---@param before skyloom.Frame
---@return skyloom.Frame
function Prediction:guess_after(before)
  local inputs, is_held, number = {}, self.start.fill == "repeat", before.number + 1
  for slot, input in ipairs(before.inputs) do inputs[slot] = is_held and input or 0 end
  for index = 1, self.played:size() do
    local own = self.played:get(index)
    if own.frame > number then break end
    if is_held or own.frame == number then inputs[self.slot] = own.input end
  end
  return frames.after(before, inputs, before.present)
end

---@private
---@param target integer the frame to show, which is not before `frame`
function Prediction:predict(target)
  local counts, depth = self.counts, self.guesses:size()
  if self.is_wrong then
    counts.total_resim, counts.max_rollback = counts.total_resim + depth, math.max(counts.max_rollback, depth)
  end
  if self.is_wrong or depth == 0 then
    self.predicted = recycle(self.predicted, self.confirmed_state)
    self.state, self.guesses, self.is_wrong = self.predicted, Queue.new(), false
  end
  local guess = self.guesses:get(self.guesses:size()) or self.confirmed
  while guess.number < target do
    guess = self:guess_after(guess)
    if guess.number == target and self.is_viewed then
      self.predicted_previous = recycle(self.predicted_previous, self.state)
    end
    frames.run(self.options.simulation, self.state, guess)
    self.guesses:push(guess)
  end
  self.frame = target
end

---@protected
---@param now_ms integer
function Prediction:look_ahead(now_ms)
  if not self.slot then return nil end
  local open_frame, opened_at = self.seat.clock:first_open_frame(now_ms)
  local target, frame_ms = self.frame, 1000 / self.start.rate_hz
  if open_frame then
    self:send_input(math.min(open_frame, self.seat:furthest_frame()))
    local limit = self.confirmed_frame + self.options.max_prediction
    local timely = open_frame - self.start.input_delay
    target = math.max(target, math.min(timely, limit))
    if target > self.frame then self.shown_at, self.shown_ms = target == timely and opened_at or now_ms, frame_ms end
  end
  if target > self.frame or self.is_wrong then self:attempt(self.predict, target) end
  return opened_at and opened_at + frame_ms
end

---@return { rollbacks: integer, max_rollback: integer, total_resim: integer }
function Prediction:stats()
  return states.copy(self.counts)
end

return Prediction
