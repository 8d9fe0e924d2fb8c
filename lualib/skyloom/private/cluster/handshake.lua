-- How two nodes prove to each other that they know `cluster_secret`.
-- 1. The dialer sends 32 random bytes, in the form of a name query.
-- 2. The listener answers with 32 of its own.
-- 3. The dialer sends the HMAC-SHA-256, under the secret, of its role and both challenges.
-- 4. The listener checks that, and sends the same for its own role. The dialer checks it before any request.
local skynet = require "skynet"
local socket = require "skynet.socket"
local wire = require "skyloom.private.cluster.wire"

local CHALLENGE_BYTES <const> = 32
local MAX_FRAME_BYTES <const> = 128
local GREETING <const> = "skyloom-secret-1"
---A query for a name, so that a node without a secret says at once that it has no such name.
local HELLO <const> = string.pack("<BI4I4", 0, 0, 1)
  .. skynet.packstring(GREETING .. (" "):rep(CHALLENGE_BYTES)):sub(1, -CHALLENGE_BYTES - 1)
local CHALLENGE <const> = string.pack("<I4B", 1, 1)
---A failure response, which a node without a secret logs.
local REFUSAL <const> = string.pack("<I4B", 0, 0) .. "this node serves only those that know its cluster_secret"

local handshake = {}

---@param id integer
---@param body string
local function send(id, body)
  socket.write(id, string.pack(">s2", body))
end

---Blocks.
---@param id integer
---@return string body empty if the connection ends, or if the frame is too long for a handshake
local function receive(id)
  local header = socket.read(id, 2)
  local size = header and socket.header(header)
  return size and size <= MAX_FRAME_BYTES and socket.read(id, size) or ""
end

---@param body string
---@param prefix string
---@return string? challenge
local function challenge_in(body, prefix)
  if #body == #prefix + CHALLENGE_BYTES and body:sub(1, #prefix) == prefix then return body:sub(#prefix + 1) end
end

---The role keeps one side's proof from being sent back as the other's.
---@param role "dialer"|"listener"
---@param dialers string
---@param listeners string
---@return string
local function claim(role, dialers, listeners)
  return GREETING .. role .. dialers .. listeners
end

---@param id integer
---@param problem string
---@return string
local function unless_late(id, problem)
  return socket.timed_out(id) and "its proof of cluster_secret did not come within cluster_connect_ms" or problem
end

---Blocks.
---@param id integer
---@param secret string
---@return string? problem
function handshake.dial(id, secret)
  local ours = wire.challenge()
  send(id, HELLO .. ours)
  local theirs = challenge_in(receive(id), CHALLENGE)
  if not theirs then return unless_late(id, "it gave no challenge, so it has no cluster_secret or is full") end
  send(id, wire.prove(secret, claim("dialer", ours, theirs)))
  if not wire.verify(secret, claim("listener", ours, theirs), receive(id)) then
    return unless_late(id, "its cluster_secret is not this node's")
  end
end

---Blocks. A dialer that passes is silent until `confirm` is called, so the socket can change hands first.
---@param id integer
---@param secret string
---@return fun()? confirm
---@return string? problem
function handshake.accept(id, secret)
  local theirs, ours = challenge_in(receive(id), HELLO), wire.challenge()
  if not theirs then
    send(id, REFUSAL)
    return nil, unless_late(id, "it offered no proof of cluster_secret")
  end
  send(id, CHALLENGE .. ours)
  if not wire.verify(secret, claim("dialer", theirs, ours), receive(id)) then
    return nil, unless_late(id, "its cluster_secret is not this node's")
  end
  return function() send(id, wire.prove(secret, claim("listener", theirs, ours))) end
end

return handshake
