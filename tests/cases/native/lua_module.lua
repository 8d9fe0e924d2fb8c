-- case: a Lua C module acts as its service, trades malloc blocks with the node, and can run a Lua state of its own
-- needs: native libraries
local skynet = require "skynet"
local check = require "check"
local hybrid = require "hybrid"

if ... == "peer" then return check.serve { echo = function(...) return ... end, take_over = hybrid.take_over } end

check.case(function()
  local peer = check.spawn "peer"
  check.eq(hybrid.handle(), skynet.self())
  check.eq({ skynet.unpack(skynet.rawcall(peer, "lua", hybrid.twice(skynet.pack("echo", 1)))) }, { 1, "echo", 1 })
  check.eq(skynet.tostring(hybrid.constant()), "not on the heap")
  check.fails(skynet.trash, hybrid.constant())
  check.eq(hybrid.in_own_state "return table.concat { 1, 2, 3 } .. tostring(loadfile 'absent')", "123nil")
  skynet.call(peer, "lua", "take_over")
  check.eq(skynet.tostring(skynet.rawcall(peer, "lua", "")), "from C")
end)
