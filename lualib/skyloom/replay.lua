-- Reads and plays replay files. Plain Lua 5.4; nothing here blocks.
local blocks = require "skyloom.private.lockstep_client.blocks"
local bytes = require "skyloom.private.lockstep_client.bytes"
local frames = require "skyloom.private.lockstep_client.frames"
local Playback = require "skyloom.private.lockstep_client.playback"
local start = require "skyloom.private.lockstep_client.start"

local MAGIC <const>, FORMAT <const> = "SKYLOOMR", 1
local START <const>, FRAMES <const>, HASHES <const>, KEYFRAME <const>, DESYNC <const>, END <const> = 1, 2, 3, 4, 5, 6
local ARBITERS <const> = { "simulation", "majority" }
local OUT_OF_ORDER <const> = "a block is out of order"
local PLACE_SPACING <const> = 1024

---@class skyloom.RecordedDesync
---@field frame integer
---@field slots integer[] who diverged; empty for a spectator
---@field arbiter "simulation"|"majority"|nil
---@field found string? an encoded state
---@field expected string?

---A place in the frames, which stay encoded: as tables they would take a hundred times the memory.
---@class skyloom.ReplayPlace
---@field frame skyloom.Frame the last before it
---@field run integer
---@field at integer

---@class skyloom.Replay
---@field start skyloom.MatchStart
---@field last_frame integer
---@field keyframes skyloom.Keyframe[] in order, from frame 0's
---@field desyncs skyloom.RecordedDesync[]
---@field ending string? why the match ended; nil if the file stops before that
---@field package runs string[] the bodies of the blocks of frames
---@field package last skyloom.Frame
---@field package places skyloom.ReplayPlace[] after frame 0, and each multiple of `PLACE_SPACING`
---@field package lazy_frame metatable decodes a keyframe's `frame` when it is read, from its number at [1]
---@field package hashes table<integer, integer>
---@field package next_hashed integer
local Recording = {}
Recording.__index = Recording

---@param self skyloom.Replay
---@param through integer a frame from 0 to the last
---@return skyloom.Frame frame that one
---@return fun(): skyloom.Frame? next_frame
local function walk(self, through)
  local place = self.places[through // PLACE_SPACING + 1]
  local frame, run, from = place.frame, place.run, bytes.reader(self.runs[place.run], place.at)
  local function next_frame()
    if frame.number == self.last_frame then return nil end
    while from:remaining() == 0 do run, from = run + 1, bytes.reader(self.runs[run + 1]) end
    frame = frames.read_next(frame, from)
    return frame
  end
  while frame.number < through do next_frame() end
  return frame, next_frame
end

---@param frame integer
---@return skyloom.Keyframe keyframe the latest at or before that frame
function Recording:keyframe(frame)
  local low, high = 1, #self.keyframes
  while low < high do
    local middle = (low + high + 1) // 2
    if self.keyframes[middle][1] <= frame then low = middle else high = middle - 1 end
  end
  return self.keyframes[low]
end

---@param after? integer 0 by default
---@return fun(): skyloom.Frame? iterator over the later frames
function Recording:frames(after)
  return (select(2, walk(self, math.max(0, math.min(after or 0, self.last_frame)))))
end

---@param frame integer
---@return integer? hash the low 32 bits of the state's; a relay has it only where its players agreed
function Recording:hash(frame)
  return self.hashes[frame]
end

---It does not compare code hashes, so that a match can be run against other code.
---@param simulation skyloom.Simulation
---@return skyloom.Playback playback at frame 0
function Recording:play(simulation)
  return Playback.new(self, simulation)
end

---@type table<integer, fun(self: skyloom.Replay, from: skyloom.ByteReader)>
local add = {}

add[FRAMES] = function(self, from)
  self.runs[#self.runs + 1] = from.source
  while from:remaining() > 0 do
    self.last = frames.read_next(self.last, from)
    self.last_frame = self.last.number
    if self.last_frame % PLACE_SPACING == 0 then
      self.places[#self.places + 1] = { frame = self.last, run = #self.runs, at = from.at }
    end
  end
end

add[HASHES] = function(self, from)
  local first = from:count()
  if first < self.next_hashed or first + from:remaining() // 4 > self.last_frame + 1 then error(OUT_OF_ORDER, 0) end
  self.next_hashed = first
  while from:remaining() > 0 do
    self.hashes[self.next_hashed] = string.unpack("<I4", from:take(4))
    self.next_hashed = self.next_hashed + 1
  end
end

add[KEYFRAME] = function(self, from)
  local number = from:count()
  local state, count = from:sized(), #self.keyframes
  if number <= self.keyframes[count][1] or number > self.last_frame then error(OUT_OF_ORDER, 0) end
  self.keyframes[count + 1] = setmetatable({ number, state = state }, self.lazy_frame)
end

add[DESYNC] = function(self, from)
  ---@type skyloom.RecordedDesync
  local desync = { frame = from:count(), slots = {} }
  local arbiter = from:byte()
  if arbiter > #ARBITERS then error("a desync's arbiter is unknown", 0) end
  desync.arbiter = ARBITERS[arbiter]
  for slot in from:sized():gmatch "[^\0]" do desync.slots[#desync.slots + 1] = slot:byte() end
  local found = from:sized()
  local expected = from:sized()
  desync.found, desync.expected = found ~= "" and found or nil, expected ~= "" and expected or nil
  self.desyncs[#self.desyncs + 1] = desync
end

add[END] = function(self, from)
  self.ending = from:text()
end

---@param from skyloom.ByteReader
---@return skyloom.Replay
local function begin(from)
  local kind, body, is_whole = blocks.read(from)
  if kind ~= START or not is_whole then error("its start data is missing", 0) end
  local match = start.read(bytes.reader(body))
  local keyframe = { 0, frame = frames.initial(match.players), state = "" }
  local self = setmetatable({
    start = match, last_frame = 0, keyframes = { keyframe }, desyncs = {}, runs = { "" }, last = keyframe.frame,
    places = { { frame = keyframe.frame, run = 1, at = 1 } }, hashes = {}, next_hashed = 1,
  }, Recording)
  self.lazy_frame = { __index = function(later, key) return key == "frame" and walk(self, later[1]) or nil end }
  return self
end

---@param self skyloom.Replay
---@param from skyloom.ByteReader
---@return boolean has_more
local function add_block(self, from)
  local kind, body, is_whole = blocks.read(from)
  if not kind then return false end
  if self.ending then error(OUT_OF_ORDER, 0) end
  local ok, problem = pcall(add[kind] or error("a block is of an unknown kind", 0), self, bytes.reader(body))
  if not ok and (is_whole or problem ~= bytes.CUT_SHORT) then error(problem, 0) end
  return true
end

local replay = {}

---A file that was cut short is read up to its last whole frame.
---@param file string its whole content
---@return skyloom.Replay?
---@return string? problem
function replay.parse(file)
  if type(file) ~= "string" then error("a replay is a string of bytes, not " .. type(file), 2) end
  local format = file:sub(1, #MAGIC) == MAGIC and file:byte(#MAGIC + 1) or 0
  if format == 0 then return nil, "it is not a replay" end
  if format > FORMAT then return nil, ("it is of format %d, and this release reads up to %d"):format(format, FORMAT) end
  local from, offset, last_good_frame = bytes.reader(file, #MAGIC + 2), #MAGIC + 1, 0
  local ok, outcome = pcall(function()
    local recording = begin(from)
    repeat offset, last_good_frame = from.at - 1, recording.last_frame until not add_block(recording, from)
    return recording
  end)
  if ok then return outcome end
  return nil, ("it is damaged at byte %d, after frame %d: %s"):format(offset, last_good_frame, outcome)
end

return replay
