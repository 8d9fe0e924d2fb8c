-- case: endless_kill_ms ends a loop of any shape; its caller is told where, its closers run, and the service goes on
-- config: endless_kill_ms = 500
-- timeout: 60
-- log: was stopped in an endless loop at \S*loops\.lua:\d+\nstack traceback:
local skynet = require "skynet"
local check = require "check"
local watch = require "watch"
local loops = require "loops"

if ... == "peer" then
  local lock, closed = require "skynet.queue"(), 0
  return check.serve {
    loop = function(shape)
      local _ <close> = setmetatable({}, { __close = function() closed = closed + 1 end })
      lock(loops[shape])
    end,
    looping_closer = function() local _ <close> = setmetatable({}, { __close = loops.pcall }); loops.bare() end,
    closed = function() return lock(function() return closed end) end,
  }
elseif ... == "main" then
  loops.pcall()
elseif ... == "start" then
  return skynet.start(loops.pcall)
end

check.case(function()
  local peer, count = check.spawn "peer", 0
  for shape in pairs(loops) do
    local ok, problem = watch(skynet.call, peer, "lua", "loop", shape):ends(shape)
    check.ok(not ok and problem:find "call failed.*endless loop at %S*loops%.lua:%d", shape)
    count = count + 1
    check.eq(skynet.call(peer, "lua", "closed"), count, shape)
  end
  watch(skynet.call, peer, "lua", "looping_closer"):fails "a closer that loops too"
  check.eq(skynet.call(peer, "lua", "closed"), count)
  watch(check.spawn, "main"):fails "a loop in the main chunk"
  watch(check.spawn, "start"):fails "a loop in the start function"
end)
