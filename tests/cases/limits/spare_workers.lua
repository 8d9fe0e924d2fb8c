-- case: no more than 64 spare workers start, and the node goes on once they are free
-- config: thread = 1
-- config: endless_warn_ms = 50
-- heavy: it holds 65 threads for 20 s
-- timeout: 90
local skynet = require "skynet"
local check = require "check"

if ... then
  return check.serve { nap = function()
    local began = skynet.hpc()
    os.execute "sleep 20"
    return began
  end }
end

check.case(function()
  local nappers, beginnings = {}, {}
  for index = 1, 70 do nappers[index] = check.spawn "napper" end
  for _, napper in ipairs(nappers) do
    skynet.fork(function() table.insert(beginnings, (skynet.call(napper, "lua", "nap"))) end)
  end
  check.eventually(function() return #beginnings == 70 end, "every nap", 80)
  table.sort(beginnings)
  check.ok(beginnings[65] - beginnings[1] < 20e9, "65 nap at once")
  check.ok(beginnings[66] - beginnings[1] >= 20e9, "the next waits for one of them")
end)
