-- case: when two handlers are stopped in one message, the host's other entities and its letters go on
-- config: entities = "box"
-- config: entity_hosts = 1
-- config: endless_kill_ms = 1000
-- timeout: 60
local boxes = require "boxes"
local check = require "check"

check.case(function()
  -- The answer to the commit wakes both loops, which go ahead of the delivery that it has forked.
  boxes.ref(1):run [[
    local journal = require "skyloom.private.entity.host.journal"
    for _ = 1, 2 do skynet.fork(function() journal.await(self["\0resident"]) while true do end end) end
    self:send("box", 2, "add", 1)
  ]]
  check.eventually(function() return boxes.ref(2):get().n == 1 end, "the letter", 20)

  -- Timers that are set for the same tick, and so ring in one message.
  for id = 3, 5 do boxes.ref(id):run "SELVES = SELVES or {} table.insert(SELVES, self)" end
  boxes.ref(1):run [[
    for _, other in ipairs(SELVES) do other:after(0, "poke", "STOPS = (STOPS or 0) + 1 while STOPS < 3 do end") end
  ]]
  check.eventually(function() return boxes.ref(1):read "return STOPS" == 3 end, "the third timer", 20)
  for id = 3, 5 do check.eq(boxes.ref(id):add(1), 1) end
end)
