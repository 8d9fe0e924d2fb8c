-- case: logins go on after each turn has gone to an `authenticate` that never returns
-- config: entities = "hero"
-- log: authenticate is still blocked 500 ms after its client has gone
-- timeout: 60
local skynet = require "skynet"
local check = require "check"
local rig = require "rig"

check.case(function()
  local stuck = {}
  local tcp = rig.start { max_logins = 2, login_ms = 500, authenticate = function(id)
    if #stuck < 2 then
      stuck[#stuck + 1] = coroutine.running()
      skynet.wait()
    end
    return id
  end }
  local function is_welcomed()
    local bare = rig.dial(tcp)
    bare:say("login", 1, 1, "session-1", skynet.now() + 1)
    local is_heard, message = pcall(bare.hear, bare)
    bare:close()
    return is_heard and message[1] == "welcome"
  end
  local deadline = skynet.now() + 2000
  while not is_welcomed() do check.ok(skynet.now() < deadline, "a login succeeds") end
  check.eq(#stuck, 2)

  for _, thread in ipairs(stuck) do skynet.wakeup(thread) end
  local connections = require "skyloom.private.gateway.connections"
  rig.eventually(function() return connections.unfinished <= 0 end)
  check.eq(connections.unfinished, 0, "a turn ends once")
end)
