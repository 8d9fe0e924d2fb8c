-- What a client tells the room about its states.
local bytes = require "skyloom.private.lockstep_client.bytes"
local Queue = require "skyloom.private.lockstep_client.queue"
local start = require "skyloom.private.lockstep_client.start"
local states = require "skyloom.state"
local wire = require "skyloom.private.lockstep_client.wire"

---These are sent again on a new connection, so that the first differing frame is not lost with the old one.
local HASHES_KEPT <const> = 256
local HASHES_PER_MESSAGE <const> = 32
local SNAPSHOT_SECONDS <const>, SNAPSHOT_BYTES <const> = 20, 8 << 20

---@class skyloom.Reports
---@field package hashes skyloom.Fifo of a frame and its word
---@field package sent integer how many of those have gone out on this connection
---@field package snapshots skyloom.Fifo of a frame and its encoded state
---@field package snapshot_bytes integer
---@field package max_snapshots integer
local Reports = {}
Reports.__index = Reports

---@param rate_hz integer
---@return skyloom.Reports
function Reports.new(rate_hz)
  return setmetatable({
    hashes = Queue.new(), sent = 0, snapshots = Queue.new(), snapshot_bytes = 0,
    max_snapshots = SNAPSHOT_SECONDS * rate_hz,
  }, Reports)
end

---@param frame integer
---@param state string
function Reports:add(frame, state)
  self.hashes:push { frame = frame, word = bytes.word(states.hash_encoded(state)) }
  if #state > start.MAX_STATE_BYTES then return end
  self.snapshots:push { frame = frame, state = state }
  self.snapshot_bytes = self.snapshot_bytes + #state
  while self.snapshots:size() > self.max_snapshots or self.snapshot_bytes > SNAPSHOT_BYTES do
    self.snapshot_bytes = self.snapshot_bytes - #self.snapshots:pop().state
  end
end

---A client that was put back to a keyframe may have run a frame twice, and the later run counts.
---@param frame integer
---@return string state empty if it is no longer kept
function Reports:state(frame)
  for index = self.snapshots:size(), 1, -1 do
    local snapshot = self.snapshots:get(index)
    if snapshot.frame == frame then return snapshot.state end
  end
  return ""
end

function Reports:resend()
  self.sent = 0
end

function Reports:forget_hashes()
  self.hashes, self.sent = Queue.new(), 0
end

---@return string messages with the hashes that this connection has not carried
function Reports:take()
  local hashes, messages = self.hashes, {}
  while self.sent < hashes:size() do
    local first, words = hashes:get(self.sent + 1).frame, {}
    for index = 1, math.min(HASHES_PER_MESSAGE, hashes:size() - self.sent) do
      local hash = hashes:get(self.sent + index)
      if hash.frame ~= first + index - 1 then break end
      words[index] = hash.word
    end
    messages[#messages + 1], self.sent = wire.hashes(first, table.concat(words)), self.sent + #words
  end
  while hashes:size() > HASHES_KEPT do hashes:pop() end
  self.sent = hashes:size()
  return table.concat(messages)
end

return Reports
