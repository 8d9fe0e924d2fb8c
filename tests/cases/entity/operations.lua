-- case: an op runs once, whether it is answered from memory or from the store, and is logged
-- config: entities = "box"
-- config: idle_s = 0.3
-- timeout: 60
local boxes = require "boxes"
local check = require "check"
local entity = require "skyloom.entity"

local function with(op)
  return boxes.ref(1, { op = op })
end

check.case(function()
  local seen = boxes.watch()
  local twins = { boxes.begin(with "a", "add", 5), boxes.begin(with "a", "add", 5) }
  check.eq({ select(2, boxes.await(twins[1])), select(2, boxes.await(twins[2])), with "a":add(7) }, { 5, 5, 5 })
  boxes.refuses('the op "a" has been used for add', with "a", "append", 1)
  boxes.refuses("not enough", with "b", "add", -6)
  check.eq(with "b":add(-5), 0, "a command that failed has not run")
  check.eq(boxes.ref(2, { op = "a" }):add(1), 1, "each entity has its own")

  for op = 1, 1100 do check.eq(with(op):add(1), op) end
  for _ = 1, 2 do
    for _, op in ipairs { 1, 76, 77, 1100 } do check.eq(with(op):add(1), op) end
    local stays = seen["deactivate 1"]
    check.eventually(function() return seen["deactivate 1"] > stays end)
  end
  check.eq(with "new":add(1), 1101)

  -- An entity that has been loaded anew may look up an op in the same query as its last stay.
  check.eq(boxes.ref(1):read [[
    local operations, found, left = require "skyloom.private.entity.host.operations", {}, 2
    for _, op in ipairs { "a", "never" } do
      skynet.fork(function()
        local stay = { key = "box/1", books = { operations = 2000 }, recent = { outcomes = {} } }
        found[op], left = operations.find(stay, op), left - 1
      end)
    end
    while left > 0 do skynet.sleep(1) end
    return found
  ]], { a = "add" })

  local first = entity.operations("box", 1)
  check.eq({ #first, first[2].op, first[2].command, first[2].arguments, first[2].results, first[100].number },
    { 100, "b", "add", { -5, n = 1 }, { 0, n = 1 }, 100 })
  check.ok(math.abs(first[1].time - os.time()) < 120)
  check.ok(check.fails(entity.operations, "box", 1, { limt = 5 }):find "there is no option limt")
  local rest = entity.operations("box", 1, { after = 1101, limit = 1000 })
  check.eq({ #rest, rest[1].op, rest[2].op, #entity.operations("box", 3) }, { 2, "1100", "new", 0 })
  check.fails(entity.operations, "box", 1, { limit = 1001 })
end)
