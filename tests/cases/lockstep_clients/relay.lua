-- case: in a relay, clients outvote one that diverges, supply the keyframes, and run each order once through cuts
-- timeout: 120
local check = require "check"
local rig = require "rig"

check.case(function()
  local addresses = rig.listen()
  local room, seen = rig.room { players = 3, relay = true, fill = "empty", on_drop = "pause", keyframe_ms = 100 }
  local detour, cut = rig.detour(addresses[2], 1)
  local has_slipped = false
  local bots = {
    rig.bot(detour, room:ticket(1)),
    rig.bot(addresses[1], room:ticket(2)),
    rig.bot(addresses[3], room:ticket(3), { simulation = rig.tampered(function(state, frame)
      if frame == 30 and not has_slipped then has_slipped, state.cheat = true, 1 end
    end) }),
  }
  rig.eventually(function() return bots[3].restores[1] and seen.desyncs[1] end, "a keyframe and a report")
  check.eq({ seen.desyncs[1].frame, seen.desyncs[1].slots, seen.desyncs[1].arbiter }, { 30, { 3 }, "majority" })

  local orders, run = {}, {}
  for order = 1, 30 do
    orders[order] = check.ok(bots[1].match:input(order)) and order
    if order % 10 == 5 then cut() end
    rig.await_frames(room, order % 10 == 5 and 20 or order % 2)
  end
  rig.eventually(function()
    run = {}
    for _, inputs in ipairs(seen.inputs) do run[#run + 1] = inputs[1] ~= 0 and inputs[1] or nil end
    return run[#run] == 30
  end, "the last order")
  check.eq(run, orders)

  rig.await_frames(room, 130)
  bots[4] = rig.bot(addresses[3], room:ticket())
  rig.eventually(function() return bots[4].restores[1] end, "a keyframe from a player")
  room:close()
  for _, bot in ipairs(bots) do check.eq(rig.await_code(bot), "ended") end
  for _, bot in ipairs(bots) do
    check.eq({ bot.match.frame, bot.match.state }, { #seen.inputs, bots[1].match.state })
  end
  check.eq(#seen.desyncs, 1)
end)
