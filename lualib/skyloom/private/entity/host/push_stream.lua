-- An entity's pushes: numbered, sent to its client's gateway, and kept until the client has them.
--
-- A stream ends whenever pushes may have been lost with an owner, and a client that asks for an ended one must reload.
local batch = require "skyloom.private.entity.batch"
local notices = require "skyloom.private.entity.host.notices"

local KEPT_PUSHES <const>, KEPT_BYTES <const> = 256, 256 << 10

---It has all that a push needs, since each further table would be a wait for memory in a host with many players.
---@class skyloom.PushStream
---@field [integer] string|false a list, in which push n is at n - base
---@field id integer
---@field base integer
---@field first integer the oldest that is kept
---@field last integer
---@field bytes integer
---@field connection integer|false where its pushes go
---@field gateway skyloom.MessageBatch|false the notices for that connection's gateway

local push_stream = {}

---@param id integer
---@param last integer the number before its next push
---@return skyloom.PushStream
function push_stream.new(id, last)
  return { id = id, base = last, first = last + 1, last = last, bytes = 0, connection = false, gateway = false }
end

---@param self skyloom.PushStream
---@param link skyloom.ClientLink
function push_stream.connect(self, link)
  self.connection, self.gateway = link.connection, notices.batch(link)
end

---@param self skyloom.PushStream
---@param link skyloom.ClientLink which a later one may have replaced
function push_stream.disconnect(self, link)
  if self.connection == link.connection then self.connection, self.gateway = false, false end
end

---@param self skyloom.PushStream
---@param through integer the last push that is no longer needed
function push_stream.forget(self, through)
  local base, first, last, bytes = self.base, self.first, self.last, self.bytes
  while first <= through and first <= last do
    bytes = bytes - #self[first - base]
    self[first - base], first = false, first + 1
  end
  self.first, self.bytes = first, bytes
  -- Moving the rest to the front keeps the list in the table's array part, where adding to it never rehashes.
  local forgotten = first - 1 - base
  if forgotten <= last - first then return end
  for at = 1, last - first + 1 do self[at], self[at + forgotten] = self[at + forgotten], false end
  self.base = base + forgotten
end

---@param self skyloom.PushStream
---@param push string its packed name and values
function push_stream.add(self, push)
  local number = self.last + 1
  self[number - self.base] = push
  self.last = number
  self.bytes = self.bytes + #push
  while number - self.first >= KEPT_PUSHES or self.bytes > KEPT_BYTES do push_stream.forget(self, self.first) end
  local gateway = self.gateway
  if gateway then batch.add(gateway, self.connection, self.id, number, push) end
end

---@param self skyloom.PushStream
---@param id integer? of the stream that the asker is in
---@param have integer? the last push of it that the asker has
---@return integer id
---@return integer last
---@return string[]|false missed false if the asker must reload
function push_stream.catch_up(self, id, have)
  local can = id == self.id and have and have >= self.first - 1 and have <= self.last
  local missed = can and table.move(self, have + 1 - self.base, self.last - self.base, 1, {})
  return self.id, self.last, missed or false
end

return push_stream
