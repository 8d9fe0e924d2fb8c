-- case: rng gives the outputs that PCG's reference publishes; fixed and rng refuse bad arguments at the caller's line
local check = require "check"
local fixed = require "skyloom.fixed"
local rng = require "skyloom.rng"
local state = require "skyloom.state"

local function fails(problem, f, ...)
  local raised = check.fails(function(...) f(...) end, ...)
  check.eq(raised:match "numbers%.lua:%d+: (.*)", problem, raised)
end

local function joined(count, separator, make)
  local items = {}
  for index = 1, count do items[index] = make(index) end
  return table.concat(items, separator)
end

-- The first round of the reference's demonstration program.
local function reference()
  local generator = rng.new(42, 54)
  check.eq(joined(6, " ", function() return ("%08x"):format(rng.next(generator)) end),
    "a15c02b7 7b47f409 ba1d3330 83d2f293 bfa4784b cbed606e")
  generator = state.decode(state.encode(generator))
  check.eq(joined(65, "", function() return rng.range(generator, 0, 1) == 1 and "H" or "T" end),
    "HHTTTHTHHHTHTTTHHHHHTTTHHHTHTHTHTTHTTTHHHHHHTTTTHHTTTTTHTTTTTTTHT")
  check.eq(joined(33, "", function() return rng.range(generator, 1, 6) end), "341122324324335231315141564662633")
  local deck = {}
  for rank in ("A23456789TJQK"):gmatch "." do
    for suit in ("hcds"):gmatch "." do deck[#deck + 1] = rank .. suit end
  end
  check.eq(table.concat(rng.shuffle(generator, deck), " ", 1, 12), "Qd Ks 6d 3s 3d 4c 3h Td Kc 5c Jh Kd")
end

check.case(function()
  reference()
  check.eq(rng.new(5), rng.new(5, 0))
  local generator = rng.new(1)
  fails("a seed must be an integer, not a float", rng.new, 1.0)
  fails("a stream must be an integer, not a string", rng.new, 1, "2")
  fails("a range's high end must be an integer, not nil", rng.range, generator, 6)
  fails("the range from 1 to 0 is empty", rng.range, generator, 1, 0)
  check.eq(generator, rng.new(1))
  local expected = "the first argument must be a generator from rng.new, not "
  fails(expected .. "an integer", rng.range, 1, 6)
  fails(expected .. "nil", rng.next)
  fails(expected .. "another table", rng.shuffle, { 1, 2, 3 })
  fails(expected .. "another table", rng.next, { state = 1.0, increment = 1 })
  fails(expected .. "another table", rng.range, { state = 0, increment = 0 }, 1, 6)
  fails("fixed-point division by zero", fixed.div, 1, 0)
  fails("the square root of a negative number", fixed.sqrt, -1)
  fails('a float is not decimal text such as "-1.25", of at most 64 bytes', fixed.parse, 1.5)
  fails('"140737488355328" is too large for a fixed-point number', fixed.parse, "140737488355328")
end)
