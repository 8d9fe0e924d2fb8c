-- Requests to the thread that runs a test node's time, in `src/testing/conductor.rs`.
local skynet = require "skynet"

-- Taken now, since a test may put stand-ins in their places.
local call, send = skynet.call, skynet.send

local conductor = {}

---@param request "limit"|"real_time"|"problem"|"skip"|"done"
function conductor.tell(request, ...)
  send(".logger", "lua", request, ...)
end

---Blocks.
---@param request "plan"|"alarm"|"begin"|"advance"|"errors"
---@return any ...
function conductor.ask(request, ...)
  return call(".logger", "lua", request, ...)
end

return conductor
