-- case: mail for unclaimed global names is limited, and a name whose owner has ended can be claimed again
-- log: 65536 messages already wait
local skynet = require "skynet"
local check = require "check"

if ... == "peer" then
  local count = 0
  return check.serve { add = function() count = count + 1; return count end }
end

check.case(function()
  for _ = 1, 65536 do skynet.send("LATE", "lua", "add") end
  check.ok(check.fails(skynet.call, "LATE", "lua", "add"):find "nobody has the global name LATE")
  local first, second = check.spawn "peer", check.spawn "peer"
  skynet.name("LATE", first)
  skynet.name("LATE", second)
  check.eq(skynet.call("LATE", "lua", "add"), 65537)
  skynet.kill(first)
  skynet.name("LATE", second)
  check.eq(skynet.call("LATE", "lua", "add"), 1)
end)
