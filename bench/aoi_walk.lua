-- The workloads of `skyloom.aoi`. Players start at random on a square map, and wander in steps of 5.
-- The share of messages saved depends on how much of the map a view covers, which with 1,000 players is 3%.
local skynet = require "skynet"
local aoi = require "skyloom.aoi"
local measure = require "measure"

local RADIUS, STEP, AREA_EACH = 100, 5, 1000

-- Gives a function that makes the next players take so many steps, and counts the messages that those need.
local function populate(players)
  local map, side, headings, id = aoi.new(RADIUS), math.sqrt(players * AREA_EACH), {}, 0
  for player = 1, players do
    map:place(player, math.random() * side, math.random() * side)
    headings[player] = math.random() * 2 * math.pi
  end
  return function(steps)
    local messages = 0
    for _ = 1, steps do
      id = id % players + 1
      local heading, x, y = headings[id] + math.random() - 0.5, map:position(id)
      x, y = x + STEP * math.cos(heading), y + STEP * math.sin(heading)
      local is_outside = x < 0 or x > side or y < 0 or y > side
      headings[id] = is_outside and heading + math.pi or heading
      local entered, moved, left = map:place(id, math.min(math.max(x, 0), side), math.min(math.max(y, 0), side))
      -- Both sides hear of an enter or a leave.
      messages = messages + #moved + 2 * (#entered + #left)
    end
    return messages
  end
end

local workloads = {}

-- A broadcast tells every other player of each step.
function workloads.aoi_saved()
  local players, steps = 1000, 500000
  return 100 * (1 - populate(players)(steps) / (steps * (players - 1)))
end

-- The time for a step among 100,000 players, over that among 10,000 at the same density.
function workloads.aoi_scale()
  local large, small, ratios = populate(100000), populate(10000), {}
  for i = 1, 21 do
    ratios[i] = measure.seconds(function() large(20000) end) / measure.seconds(function() small(20000) end)
  end
  table.sort(ratios)
  return ratios[11]
end

skynet.start(function()
  math.randomseed(1)
  measure.report(workloads[skynet.getenv "workload"])
end)
