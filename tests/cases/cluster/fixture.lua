-- The conformance suite's cluster fixture, and a stand-in for another node.
local socket = require "skynet.socket"
local skynet = require "skynet"
local check = require "check"

local node = dofile(skynet.getenv "casedir" .. "/../../conformance/cluster/node.lua")

--- Run `handler(fd)` on each connection to port `which`.
function node.impersonate(which, handler)
  socket.start(socket.listen(node.address(which)), function(fd)
    socket.start(fd)
    handler(fd)
  end)
end

--- `f(...)` must raise an error that holds `text`.
function node.fails_with(text, f, ...)
  local problem = check.fails(f, ...)
  if not problem:find(text, 1, true) then error(("%q lacks %q"):format(problem, text), 2) end
end

return node
