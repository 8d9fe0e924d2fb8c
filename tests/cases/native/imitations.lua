-- case: a userdata with the bytes of one of the host's objects is not taken for it, and an object is not a buffer
-- needs: native libraries
local skynet = require "skynet"
local check = require "check"
local driver = require "skynet.socketdriver"
local hybrid = require "hybrid"

check.case(function()
  local buffer = driver.buffer()
  local imitation = hybrid.imitate(buffer)
  check.eq(driver.readall(buffer, {}), "")
  check.ok(check.fails(driver.readall, imitation, {}):find "expected, got userdata")
  check.ok(check.fails(skynet.tostring, buffer):find "expected a string, or a pointer and a size")
  check.ok(#skynet.tostring(imitation) > 0, "a C module's userdata is a buffer")
end)
