-- Requests to the thread that runs a test node's time, in `src/testing/conductor.rs`.
local skynet = require "skynet"

local conductor = {}

---@param request "limit"|"real_time"|"problem"|"skip"|"done"
function conductor.tell(request, ...)
  skynet.send(".logger", "lua", request, ...)
end

---Blocks.
---@param request "plan"|"alarm"|"begin"|"advance"|"errors"
---@return any ...
function conductor.ask(request, ...)
  return skynet.call(".logger", "lua", request, ...)
end

return conductor
