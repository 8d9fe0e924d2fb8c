-- case: timers and scheduled commands that come due in a short gap in the lease run after it
-- config: entities = "box"
-- config: entity_hosts = 1
local skynet = require "skynet"
local boxes = require "boxes"
local check = require "check"
local directory = require "skyloom.private.entity.directory"

check.case(function()
  local box = boxes.ref(1)
  box:run [[
    self:after(0, "add", 1)
    self:schedule("wage", 0, "add", 10)
    self.cancelled = self:after(0, "add", 100)
    require("skyloom.private.entity.host.shards").lease_until = 0
    KEPT = self
    skynet.timeout(15, function()
      KEPT.cancelled:cancel()
      skynet.setenv("in_the_gap", KEPT.state.n)
    end)
  ]]
  check.eq(check.eventually(function() return skynet.getenv "in_the_gap" end), "0")
  skynet.call(directory.manifest().hosts[1], "lua", "lease", math.huge)
  check.eventually(function() return box:get().n == 11 end)
end)
