-- case: a replay that cannot be written keeps every frame and 8 MiB of keyframes, and is whole once it can be
-- log: cannot write the replay .* with its latest 8 MiB of keyframes, and tried again each second
-- timeout: 60
local skynet = require "skynet"
local check = require "check"
local lockstep = require "skyloom.lockstep"

--- How many blocks it has of each kind. Its checksums would take Lua too long.
local function count_blocks(file)
  local counts, at = {}, #"SKYLOOMR\1" + 1
  while at <= #file do
    local kind, size = string.unpack("<BI4", file, at)
    counts[kind], at = (counts[kind] or 0) + (kind == 3 and (size - 1) // 4 or 1), at + 11 + size
  end
  check.eq(at, #file + 1)
  return { hashes = counts[3], keyframes = counts[4], ends = counts[6] }
end

check.case(function()
  lockstep.listen { tcp = "127.0.0.1:0" }
  local path, ended = skynet.getenv "scratch" .. "/match.replay", nil
  local room = lockstep.room {
    game = "large_game", players = 1, rate_hz = 60, keyframe_ms = 1, max_step_ms = 60000, replay = path,
    on_end = function(_, _, problem) ended = { problem } end,
  }
  assert(os.rename(path, path .. ".away"))
  local recording = room.match.recording
  room:begin()
  check.eventually(function() return room:status().frame > 0 end, "a frame")
  check.ok(recording:flush(), "a failed write")
  local failed_at = room:status().frame
  check.eventually(function() return recording:flush() and room:status().frame >= failed_at + 20 end, "frames", 40)
  assert(os.rename(path .. ".away", path))
  room:close()
  check.eq(check.eventually(function() return ended end, "the end", 30), {})
  local file <close> = assert(io.open(path, "rb"))
  local counts = count_blocks(file:read "a")
  check.eq({ counts.hashes, counts.ends }, { room:status().frame, 1 })
  check.ok(counts.keyframes > 8 and counts.keyframes <= failed_at + 8, counts.keyframes .. " keyframes")
end)
