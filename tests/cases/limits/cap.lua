-- case: under the cap of `make limits`, a heap that grows without end gets an error, and the node goes on
-- heavy: it fills the cap
-- timeout: 120
local check = require "check"
local past = require "past"

local function figure(file, pattern)
  local text <close> = assert(io.open("/proc/self/" .. file))
  return tonumber(text:read "a":match(pattern))
end

check.case(function()
  local cap = check.ok(figure("limits", "Max data size%s+(%d+)"), "there is no cap; use make limits")
  local mebibyte = ("x"):rep(1 << 20)
  past.refuses("not enough memory", function()
    local hoard = {}
    for index = 1, (cap >> 20) + 64 do hoard[index] = mebibyte .. index end
    return hoard
  end)
  collectgarbage()
  local peak = figure("status", "VmHWM:%s*(%d+)") << 10
  check.ok(peak > cap // 2 and peak < cap, peak)
end)
