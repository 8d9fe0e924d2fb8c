-- case: on a fake clock, a match spaces its frames, bounds an update, and predicts by the room's pongs
local bytes = require "skyloom.private.lockstep_client.bytes"
local check = require "check"
local games = require "games"
local match = require "skyloom.lockstep.match"
local recycle = require "skyloom.private.lockstep_client.recycle"
local rollback = require "skyloom.rollback"

local sized = bytes.sized

-- Slot 1 of 2, in a match of 10 Hz.
local function welcome(input_delay, fill)
  return sized("\1\1\0" .. string.char(2, 10, input_delay, fill) .. bytes.word(5) .. bytes.word(0) .. "\0\0")
end

local function seated(new, options, input_delay, fill)
  options.ticket, options.simulation = "ticket", games.sums
  local self = new(options)
  self:connect(0)
  check.eq({ self:input(1), self:view(0) }, { false, nil, nil, 1 })
  self:receive(welcome(input_delay or 1, fill or 0) .. sized "\4\1\0", 0)
  self:update(0)
  return self
end

local function same_frames(count) return sized("\2" .. ("\0"):rep(count)) end

local function viewed(self, now)
  self:update(now)
  local previous, state, fraction = self:view(now)
  return { previous.frame, state.frame, math.floor(fraction * 100 + 0.5) }
end

local function spacing()
  local self = seated(match.new, { frames_per_update = 10 })
  self:receive(same_frames(1), 1000)
  check.eq(viewed(self, 1000), { 0, 1, 0 })
  self:receive(same_frames(1), 1057.5)
  check.eq(select(2, self:update(1057)), 38, "the wait for an early frame")
  check.eq(viewed(self, 1057), { 0, 1, 60 })
  check.eq(viewed(self, 1114), { 1, 2, 20 })
  check.eq(viewed(self, 1500), { 1, 2, 100 })
  self:receive(same_frames(25), 1500)
  check.eq({ select(2, self:update(1500)), self.frame }, { 0, 12 })
  self:update(1500)
  check.eq(viewed(self, 1500), { 25, 26, 0 })
  check.eq(viewed(self, 1595), { 26, 27, 0 })
end

-- By this pong, an input for frame n must be sent before n * 100 ms.
local PONG = sized "\5\0\0\105"

local function predicting()
  local self = seated(rollback.match, { max_prediction = 4 })
  self:receive(PONG, 0)
  self:input(3)
  check.eq(viewed(self, 10), { 0, 0, 100 })
  check.eq(viewed(self, 150), { 0, 1, 50 })
  self:input(4)
  check.ok(self:update(200):find("\3\2\3\8", 1, true), "input 4 for frame 3")
  check.eq({ self.frame, self.state.latest }, { 2, { 3, 0 } })
  check.eq({ viewed(self, 325), self.state.latest }, { { 2, 3, 25 }, { 4, 0 } })

  -- Frame 1 is as it was guessed, and in frame 2 the other player has pressed 7.
  self:receive(sized "\2\2\6", 330)
  self:update(330)
  check.eq(self:stats().rollbacks, 0)
  self:receive(sized "\2\4\14", 340)
  check.eq(viewed(self, 340), { 2, 3, 40 })
  local truth = games.sums:init(5, 2)
  for frame, inputs in ipairs { { 3, 0 }, { 3, 7 }, { 4, 7 } } do games.sums:advance(truth, frame, inputs) end
  check.eq({ self.state, (self:view(340)) }, { truth, self.confirmed_state })
  check.eq(self:stats(), { rollbacks = 1, max_rollback = 1, total_resim = 1 })

  self:update(2000)
  check.eq({ self.confirmed_frame, self.frame }, { 2, 6 })
  self:receive(sized "\4\3\2", 2000)
  check.eq({ viewed(self, 2100)[2], self.phase }, { 2, "over" })
end

local function ordering()
  local self = seated(rollback.match, {}, 0, 1)
  self:receive(PONG, 0)
  self:update(10)
  check.ok(self:input(8) and self:input(0) and self:input(9))
  for frame, order in ipairs { 8, 9, 0 } do
    self:update(frame * 100 - 50)
    check.eq({ self.frame, self.state.latest }, { frame, { order, 0 } })
  end
  for count = 1, 257 do check.eq(self:input(1), count <= 256) end
end

-- The room has paused for this player, who could not know it and whose clock ran on.
local function outage()
  for fill = 0, 1 do
    local self = seated(rollback.match, {}, 0, fill)
    self:receive(PONG, 0)
    for now = 10, 20010, 100 do
      if now == 10 or now == 20010 or fill == 0 then self:input(3) end
      self:update(now)
    end
    self:connect(20100)
    self:receive(welcome(0, fill), 20100)
    self:update(20100)
    self:receive(sized "\4\1\0" .. same_frames(6) .. sized("\5" .. bytes.number(20700) .. "\6\55"), 20700)
    self:input(4)
    check.ok(self:update(20700):find("\3\2\7\8", 1, true), "input 4 for frame 7")
  end
end

local function recycling()
  local twice, kept = { 1 }, { gone = 1, flag = true }
  local state = { { 2 }, { 3 }, { flag = false, new = { 4 } }, { 5 }, 6, { 7 } }
  local copy = recycle({ twice, twice, kept, 0, {}, setmetatable({}, {}), gone = {} }, state)
  check.eq(copy, state)
  check.ok(copy[3] == kept and kept.new ~= state[3].new and copy[4] ~= state[4] and not getmetatable(copy[6]))
  check.eq(check.fails(recycle, { {} }, { { { 0.5 } } }):match "%S+", "state[1][1][1]")
end

local function misuse()
  local self = seated(match.new, {})
  for text, call in pairs {
    ["a ticket of up to"] = { match.new, {} },
    ["no option tickt"] = { match.new, { tickt = "" } },
    ["simulation must be what"] = { match.new, { ticket = "", simulation = {} } },
    ["needs a simulation"] = { rollback.match, { ticket = "" } },
    ["from 0 to 60"] = { rollback.match, { ticket = "", max_prediction = 61 } },
    ["must be an integer"] = { self.input, self, 1.5 },
    ["number of milliseconds"] = { self.update, self, 0 / 0 },
  } do
    check.ok(check.fails(table.unpack(call)):find(text), text)
  end
  self:receive(sized "\3\9\0\1\1", 0)
  self:update(0)
  check.eq(self.ending, { code = "failed", text = "the keyframe of frame 9 is no table" })
end

local function sync_test()
  local function input(_, slot, frame) return slot * frame end
  check.eq({ rollback.sync_test(games.sums, { players = 3, frames = 50, data = { 1 }, input = input }) }, { true })
  check.eq({ rollback.sync_test(games.sums, { players = 3, frames = 50, data = { 1 } }) }, { true })
  local without_ai = require("skyloom.simulation").load "game_without_ai"
  check.ok(check.fails(rollback.sync_test, without_ai, { players = 3 }):find "needs the option input")
  local visits = 0
  local leaky = games.tampered(function(state, frame)
    if frame == 20 then visits, state.visits = visits + 1, visits end
  end)
  local ok, mismatch = rollback.sync_test(leaky, { players = 2, depth = 3, input = function() return 1 end })
  check.eq({ ok, mismatch.frame, mismatch.from, #mismatch.differences }, { false, 20, 17, 1 })
  check.eq(mismatch.differences[1].text, "state.visits: 0 ~= 1")
end

check.case(function()
  spacing()
  predicting()
  ordering()
  outage()
  recycling()
  misuse()
  sync_test()
end)
