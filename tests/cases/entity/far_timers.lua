-- case: the entities' timers run in order and never early, and far ones share the node's timers
local skynet = require "skynet"
local agenda = require "skyloom.private.time.agenda"
local check = require "check"

check.case(function()
  local began, tasks, ran = skynet.now(), skynet.task(), {}
  local function note(item) ran[#ran + 1] = { item.due, skynet.now() >= item.due } end
  for due = began + 1200, began + 100, -1 do
    local item = { due = due }
    agenda.add(due, item, note)
    if due > began + 200 or due % 2 == 1 then agenda.cancel(due, item) end
  end
  check.ok(skynet.task() - tasks < 200, "1,101 ticks share their timers")
  check.eventually(function() return ran[1] and ran[#ran][1] >= began + 199 end, "the last timer", 10)
  for index, run in ipairs(ran) do check.eq(run, { began + began % 2 + 98 + 2 * index, true }) end
end)
