-- Replay files that no room would write.
local replays = {}

local REMAINDERS = {}
for index = 0, 255 do
  local remainder = index
  for _ = 1, 8 do remainder = remainder >> 1 ~ 0xEDB88320 * (remainder & 1) end
  REMAINDERS[index] = remainder
end

local function crc32(text)
  local sum = 0xFFFFFFFF
  for at = 1, #text do sum = REMAINDERS[(sum ~ text:byte(at)) & 0xFF] ~ sum >> 8 end
  return sum ~ 0xFFFFFFFF
end

local function block(kind, body)
  local head = string.pack("<BI4I4", kind, #body, crc32(body))
  return head .. string.pack("<I2", crc32(head) & 0xFFFF) .. body
end

local function number(value)
  return value < 128 and string.char(value) or string.char(value & 127 | 128) .. number(value >> 7)
end

--- Each frame flips the lowest bit of slot 1's input.
function replays.of_frames(frames, players)
  return "SKYLOOMR\1" .. block(1, string.char(players, 60, 1, 0) .. ("\0"):rep(18)) .. block(2, ("\2\2"):rep(frames))
end

--- The same, with an empty keyframe for each frame.
function replays.of_keyframes(frames, players)
  local blocks = { replays.of_frames(frames, players) }
  for frame = 1, frames do blocks[#blocks + 1] = block(4, number(frame) .. "\0") end
  return table.concat(blocks)
end

--- One frame, and so many desyncs that each hold a state of 1 MiB.
function replays.of_mebibytes(count)
  return replays.of_frames(1, 2) .. block(5, "\1\1\1\1\0" .. number(1 << 20) .. ("x"):rep(1 << 20)):rep(count)
end

return replays
