-- Workloads that write files for a `skyloom` command to read. A size is a count of what the name says.
local past = require "past"
local replays = require "replays"

local function write(path, text)
  local file <close> = assert(io.open(path, "wb"))
  assert(file:write(text))
end

local function checks(config, fill)
  return function(size)
    assert(os.execute "mkdir -p game/service game/lualib")
    write("game/service/main.lua", "")
    write("game/config.lua", 'luaservice = "game/service/?.lua" lua_path = "game/lualib/?.lua"\n' .. config(size))
    if fill then fill(size) end
    return { "check", "game/config.lua" }
  end
end

local function none() return "" end

local function source(make)
  return checks(none, function(size) write("game/service/main.lua", make(size)) end)
end

local function reads_replay(make)
  return function(size)
    write("match.replay", make(size))
    return { "replay", "info", "match.replay" }
  end
end

return {
  { "config: keys", 100, 300000, checks(function(count) return past.join(count, "own_%d = %d\n") end) },
  { "config: bytes of a value", 1000, 60 << 20,
    checks(function(size) return ("own = ('x'):rep(%d)"):format(size) end) },
  { "check: bytes of code", 10000, 255 << 20, source(function(size) return ("print(1, 'abc')\n"):rep(size // 16) end) },
  { "check: requires", 100, 300000, source(function(count) return ("require 'skynet'\n"):rep(count) end) },
  { "check: missing modules", 100, 100000, source(function(count)
    return past.join(count, "pcall(function() require 'm%d' end)\n")
  end) },
  { "check: files", 100, 199000, checks(none, function(count)
    for index = 1, count do write(("game/lualib/m%d.lua"):format(index), "return 1") end
  end) },
  { "replay: tiny keyframes", 1000, 500000, most_bytes = 160,
    reads_replay(function(frames) return replays.of_keyframes(frames, 60) end) },
  { "replay: MiB of states", 1, 1000, reads_replay(replays.of_mebibytes) },
}
