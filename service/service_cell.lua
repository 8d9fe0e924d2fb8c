-- An empty service, which its first message gives a function of `skynet.service` to run.
local skynet = require "skynet"

local name = ...

---Blocks if the function does.
---@param code string
local function become(_, _, code, ...)
  skynet.dispatch("lua", function() error(("service %s has no handler for lua messages"):format(name), 0) end)
  -- The service has started already, so the function's own start is run here, before the creator is answered.
  local real_start, start = skynet.start, nil
  rawset(skynet, "start", function(given) start = given end)
  assert(load(code, name, "b"))(...)
  rawset(skynet, "start", real_start)
  if start then start() end
  skynet.ret()
end

skynet.start(function() skynet.dispatch("lua", become) end)
