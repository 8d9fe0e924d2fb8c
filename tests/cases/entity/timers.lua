-- case: timers fire while an entity is in memory, and a scheduled command wakes it
-- config: entities = "box"
-- config: idle_s = 0.3
-- timeout: 40
local boxes = require "boxes"
local check = require "check"

check.case(function()
  local seen = boxes.watch()
  boxes.ref(2):run "self:schedule('far', 11500, 'add', 7)"
  check.eventually(function() return seen["deactivate 2"] == 1 end)

  local box = boxes.ref(1)
  box:run [[
    self:after(20, "append", "after")
    self:after(10, "append", "cancelled"):cancel()
    self.beat = self:every(10, "poke", "self.soft.x = self.soft.x + 1 if self.soft.x == 5 then self.beat:cancel() end")
    self:schedule("a", 10, "append", "replaced")
    self:schedule("a", 150, "append", "scheduled")
    self:schedule("b", 10, "append", "unscheduled")
    self:unschedule "b"
    self:schedule("c", 0, "add", -1)
  ]]
  boxes.refuses("undone", box, "run", "self:unschedule 'a' error 'undone'")
  check.eventually(function() return #box:get().list == 2 and select(2, box:get()).x >= 5 end)
  box:add(1)
  check.eventually(function() return box:get().n == 0 end, "a scheduled command that failed is tried again")
  check.eq({ box:get() }, { { n = 0, list = { "after", "scheduled" } }, { x = 5 } })
  boxes.refuses("may have 1024 scheduled", box, "run", "for i = 1, 1025 do self:schedule('' .. i, 1e6, 'add', 1) end")
  boxes.refuses("only a command can be scheduled", box, "run", "self:schedule('x', 1, 'poke')")
  boxes.refuses("expected milliseconds", box, "run", "self:every(0, 'poke')")
  box:read "for _ = 1, 1024 do assert(not pcall(self.after, self, 1, 'poke')) end"
  check.eq(box:run "self:after(1e6, 'add', 1) return 'set'", "set", "timers that a query was refused count for nothing")

  check.eventually(function() return seen["deactivate 2"] == 2 end, "it wakes by itself", 30)
  check.eq(boxes.ref(2):get().n, 7)
end)
