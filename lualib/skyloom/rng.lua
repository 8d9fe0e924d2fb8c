-- PCG32 (XSH-RR), bit for bit as `skyloom_netcode::rng`. It is not for secrets. Plain Lua 5.4; nothing here blocks.
local keys = require "skyloom.private.determinism.keys"

local math_type, ult = math.type, math.ult

local MULTIPLIER <const> = 6364136223846793005

---@alias skyloom.Rng { state: integer, increment: integer } plain data, to be kept in the simulation's state

local rng = {}

---@param name string
---@param value any
local function check_integer(name, value)
  if math_type(value) ~= "integer" then error(("%s must be an integer, not %s"):format(name, keys.kind(value)), 3) end
end

---With an even increment, the draws could all be the same, and `range` would never end.
---@param value any
local function check_generator(value)
  local is_table = type(value) == "table"
  local increment = is_table and math_type(value.state) == "integer" and value.increment
  if math_type(increment) == "integer" and increment & 1 == 1 then return end
  local kind = is_table and "another table" or keys.kind(value)
  error("the first argument must be a generator from rng.new, not " .. kind, 3)
end

---The top bit of `stream` is ignored.
---@param seed integer
---@param stream? integer generators with the same seed and different streams give different numbers; 0 by default
---@return skyloom.Rng
function rng.new(seed, stream)
  check_integer("a seed", seed)
  check_integer("a stream", stream or 0)
  local increment = (stream or 0) << 1 | 1
  return { state = (increment + seed) * MULTIPLIER + increment, increment = increment }
end

---@param generator skyloom.Rng
---@return integer bits from 0 to 2^32 - 1
local function draw(generator)
  local state = generator.state
  generator.state = state * MULTIPLIER + generator.increment
  local mixed = (state >> 18 ~ state) >> 27 & 0xFFFFFFFF
  return (mixed << 32 | mixed) >> (state >> 59) & 0xFFFFFFFF
end

---@param generator skyloom.Rng
---@return integer bits from 0 to 2^32 - 1
function rng.next(generator)
  check_generator(generator)
  return draw(generator)
end

---@param dividend integer unsigned
---@param divisor integer unsigned
---@return integer
local function unsigned_remainder(dividend, divisor)
  local remainder = divisor < 0 and dividend or dividend - ((dividend >> 1) // divisor << 1) * divisor
  return ult(remainder, divisor) and remainder or remainder - divisor
end

---For a range of more than 2^32 numbers, which takes two draws at a time.
---@param generator skyloom.Rng
---@param count integer unsigned; 0 stands for 2^64
---@return integer
local function draw_wide(generator, count)
  while true do
    local bits = draw(generator) << 32
    bits = bits | draw(generator)
    if count == 0 then return bits end
    if not ult(bits, unsigned_remainder(-count, count)) then return unsigned_remainder(bits, count) end
  end
end

---Each integer from `low` to `high`, both included, is as likely as any other.
---For n numbers, it draws until it gets at least 2^32 mod n, and takes the remainder by n. Above 2^32 numbers it does
---so with 64 bits, from two draws with the high half first.
---@param generator skyloom.Rng
---@param low integer
---@param high integer
---@return integer
function rng.range(generator, low, high)
  check_generator(generator)
  check_integer("a range's low end", low)
  check_integer("a range's high end", high)
  if low > high then error(("the range from %d to %d is empty"):format(low, high), 2) end
  local count = high - low + 1
  if high - low >> 32 ~= 0 then return low + draw_wide(generator, count) end
  -- Without the lowest few draws, the rest divide evenly among the results.
  local surplus = (1 << 32) % count
  while true do
    local bits = draw(generator)
    if bits >= surplus then return low + bits % count end
  end
end

---Shuffles the items before the list's first nil, in place. Each, from the last to the second, is swapped with the one
---at `range(generator, 1, its index)`.
---@generic T
---@param generator skyloom.Rng
---@param list T[]
---@return T[] list
function rng.shuffle(generator, list)
  check_generator(generator)
  local count = 0
  while list[count + 1] ~= nil do count = count + 1 end
  for last = count, 2, -1 do
    local chosen = rng.range(generator, 1, last)
    list[chosen], list[last] = list[last], list[chosen]
  end
  return list
end

return rng
