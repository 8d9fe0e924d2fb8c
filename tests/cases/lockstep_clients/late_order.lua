-- case: an order that is still on its way after its frame, when the connection breaks, runs once over the next
-- timeout: 60
local check = require "check"
local rig = require "rig"

check.case(function()
  local detour, cut, mute = rig.detour(rig.listen()[1], 0)
  local room, seen = rig.room { players = 1, rate_hz = 15, fill = "empty", on_drop = "pause", pause_ms = 100000 }
  local bot = rig.bot(detour, room:ticket(1))
  local function await_own_frames(count)
    local last = #bot.states + count
    rig.eventually(function() return bot.states[last] end, "frame " .. last)
  end
  local function orders()
    local run = {}
    for _, inputs in ipairs(seen.inputs) do run[#run + 1] = inputs[1] ~= 0 and inputs[1] or nil end
    return run
  end

  await_own_frames(1)
  check.ok(bot.match:input(3))
  rig.eventually(function() return orders()[1] end, "the first order")
  mute()
  check.ok(bot.match:input(3) and bot.match:input(4))
  await_own_frames(6)
  check.eq(orders(), { 3 })
  cut()
  check.ok(bot.match:input(5))
  rig.eventually(function() return orders()[#orders()] == 5 end, "the last order")
  check.eq(orders(), { 3, 3, 4, 5 })
end)
