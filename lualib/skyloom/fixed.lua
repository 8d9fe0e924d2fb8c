-- Q48.16 numbers in plain integers, bit for bit as `skyloom_netcode::fixed`. Plain Lua 5.4; nothing here blocks.
-- Add, subtract, negate and compare them with Lua's operators. docs/determinism.md has the error bounds.
local keys = require "skyloom.private.determinism.keys"

local ult = math.ult

local ONE <const> = 1 << 16
local MAX_TEXT_BYTES <const> = 64

-- The trigonometry works with 30 bits of fraction, and rounds once.
local FINE_ONE <const> = 1 << 30
local FINE_EIGHTH_TURN <const> = 843314857
local FINE_TAN_SIXTEENTH_TURN <const> = 444758426
-- A phase is an angle with 2^64 to the turn, so that wrapping takes off the whole turns.
local PHASE_PER_STEP <const> = 44798133900177
local QUARTER_PHASE <const> = 1 << 62

local fixed = { ONE = ONE, HALF = ONE // 2, PI = 205887, HALF_PI = 102944, TAU = 411775 }

---@param whole integer
---@return integer fixed
function fixed.from_int(whole)
  return whole << 16
end

---@param value integer fixed
---@return integer whole the greatest that is not above it
function fixed.floor(value)
  return value // ONE
end

---@param value integer fixed
---@return integer whole the nearest; a half goes away from zero
function fixed.round(value)
  return value // ONE + ((value & 0xFFFF) + (value < 0 and 0x7FFF or 0x8000) >> 16)
end

---@param text string such as "-12.375"
---@return integer fixed the nearest; a half goes away from zero
function fixed.parse(text)
  local sign, whole, point, decimals
  if type(text) == "string" and #text <= MAX_TEXT_BYTES then
    sign, whole, point, decimals = text:match "^(%-?)([0-9]+)(%.?)([0-9]*)$"
  end
  if not sign or (point == "") ~= (decimals == "") then
    error(('%s is not decimal text such as "-1.25", of at most %d bytes'):format(keys.show(text), MAX_TEXT_BYTES), 2)
  end
  local half_steps = 0
  for at = #decimals, 1, -1 do half_steps = (half_steps + (decimals:byte(at) - 48) * 2 * ONE) // 10 end
  local units = tonumber(whole)
  local value = units < 1 << 47 and units * ONE + (half_steps + 1) // 2 or -1
  if value < 0 then error(keys.show(text) .. " is too large for a fixed-point number", 2) end
  return sign == "-" and -value or value
end

---@param value integer fixed
---@return string text with up to five decimals, which `parse` reads back exactly
function fixed.format(value)
  local size = value < 0 and -value or value
  local decimals = (".%05d"):format(((size & 0xFFFF) * 100000 + ONE // 2) >> 16):gsub("%.?0*$", "")
  return (value < 0 and "-" or "") .. (size >> 16) .. decimals
end

---Rounds towards zero, so that mirrored motion stays mirrored and friction comes to a stop.
---@param a integer fixed
---@param b integer fixed
---@return integer fixed
local function mul(a, b)
  if (a + (1 << 31) | b + (1 << 31)) >> 32 == 0 then
    local product = a * b
    return product < 0 and -(-product >> 16) or product >> 16
  end
  local fraction = a & 0xFFFF
  local floor = a // ONE * b + fraction * (b // ONE) + (fraction * (b & 0xFFFF) >> 16)
  return (a ~ b < 0 and a * b & 0xFFFF ~= 0) and floor + 1 or floor
end
fixed.mul = mul

---Rounds towards zero. Two whole numbers give their ratio: `fixed.div(1, 3)`.
---@param a integer fixed
---@param b integer fixed
---@return integer fixed
local function div(a, b)
  if b == 0 then error("fixed-point division by zero", 2) end
  local dividend, divisor = a < 0 and -a or a, b < 0 and -b or b
  local quotient, remainder = 0, 0
  if dividend >> 47 == 0 and divisor > 0 then
    quotient = (dividend << 16) // divisor
  else
    -- The scaled dividend has 80 bits.
    for bit = 63, -16, -1 do
      quotient, remainder = quotient << 1, remainder << 1 | (bit >= 0 and dividend >> bit & 1 or 0)
      if not ult(remainder, divisor) then quotient, remainder = quotient | 1, remainder - divisor end
    end
  end
  return a ~ b < 0 and -quotient or quotient
end
fixed.div = div

---@param from integer fixed
---@param to integer fixed
---@param share integer fixed; 0 gives `from` and `ONE` gives `to`
---@return integer fixed
function fixed.lerp(from, to, share)
  return from + mul(to - from, share)
end

---The whole square root of a number below 2^110. The float only gives a first guess, so the result is exact.
---@param low_bits integer the number's, modulo 2^64
---@param roughly number the number
---@return integer
local function whole_root(low_bits, roughly)
  local root = math.floor(math.sqrt(roughly))
  while low_bits - root * root < 0 do root = root - 1 end
  while low_bits - root * root > 2 * root do root = root + 1 end
  return root
end

---@param value integer fixed, not negative
---@return integer fixed rounded down
function fixed.sqrt(value)
  if value < 0 then error("the square root of a negative number", 2) end
  return whole_root(value << 16, value * 65536.0)
end

---Taylor's series for a quarter turn, to the 11th power.
---@param phase integer
---@return integer fixed
local function sine(phase)
  local folded = phase < 0 and -phase or phase
  if folded >> 62 ~= 0 then folded = 2 * QUARTER_PHASE - folded end
  local x = folded >> 32
  local square = x * x >> 30
  local sum = 5026995 - (square * (172272 - (square * 3864 >> 30)) >> 30)
  sum = 693598668 - (square * (85569306 - (square * sum >> 30)) >> 30)
  sum = 1686629713 - (square * sum >> 30)
  local size = x * sum + (1 << 43) >> 44
  return phase < 0 and -size or size
end

---It is exactly odd, and `cos` exactly even.
---@param angle integer fixed, in radians
---@return integer fixed
function fixed.sin(angle)
  return sine(angle * PHASE_PER_STEP)
end

---@param angle integer fixed, in radians
---@return integer fixed
function fixed.cos(angle)
  return sine(angle * PHASE_PER_STEP + QUARTER_PHASE)
end

---Taylor's series to the 13th power, for a slope of up to a sixteenth of a turn.
---@param slope integer with 30 bits of fraction, as has the result
---@return integer
local function arctangent(slope)
  local square, sum = slope * slope >> 30, 0
  for power = 13, 1, -2 do sum = FINE_ONE // power - (square * sum >> 30) end
  return slope * sum >> 30
end

---@param y integer fixed
---@param x integer fixed
---@return integer fixed the angle from the x axis, from `-PI` to `PI`; 0 for the origin
function fixed.atan2(y, x)
  local rise, run = y < 0 and -y or y, x < 0 and -x or x
  local is_steep = ult(run, rise)
  if is_steep then rise, run = run, rise end
  if run == 0 then return 0 end
  while run >> 32 ~= 0 do rise, run = rise >> 4, run >> 4 end
  local slope = (rise << 30) // run
  local angle = slope <= FINE_TAN_SIXTEENTH_TURN and arctangent(slope)
    or FINE_EIGHTH_TURN - arctangent((FINE_ONE - slope << 30) // (FINE_ONE + slope))
  if is_steep then angle = 2 * FINE_EIGHTH_TURN - angle end
  if x < 0 then angle = 4 * FINE_EIGHTH_TURN - angle end
  angle = angle + (1 << 13) >> 14
  return y < 0 and -angle or angle
end

---@param x integer
---@param y integer
---@param z integer
---@return integer fixed
local function length(x, y, z)
  if (x + (1 << 54) | y + (1 << 54) | z + (1 << 54)) >> 55 ~= 0 then
    return length(x // 1024, y // 1024, z // 1024) * 1024
  end
  return whole_root(x * x + y * y + z * z, 1.0 * x * x + 1.0 * y * y + 1.0 * z * z)
end

---@param x integer
---@param y integer
---@param z integer
---@return integer x
---@return integer y
---@return integer z
local function normalize(x, y, z)
  local size = length(x, y, z)
  if size == 0 then return 0, 0, 0 end
  -- The length of a short vector has too few digits to divide by.
  if size >> 22 == 0 then return normalize(x << 22, y << 22, z << 22) end
  return div(x, size), div(y, size), div(z, size)
end

---@alias skyloom.Vec2 { x: integer, y: integer } plain data, so it may be part of a state
---@alias skyloom.Vec3 { x: integer, y: integer, z: integer }

-- No function changes its arguments, and each vector that it gives is a new table.
local vec2, vec3 = {}, {}
fixed.vec2, fixed.vec3 = vec2, vec3

---@type fun(x: integer, y: integer): skyloom.Vec2
vec2.new = function(x, y) return { x = x, y = y } end
---@type fun(a: skyloom.Vec2, b: skyloom.Vec2): skyloom.Vec2
vec2.add = function(a, b) return { x = a.x + b.x, y = a.y + b.y } end
---@type fun(a: skyloom.Vec2, b: skyloom.Vec2): skyloom.Vec2
vec2.sub = function(a, b) return { x = a.x - b.x, y = a.y - b.y } end
---@type fun(v: skyloom.Vec2, factor: integer): skyloom.Vec2
vec2.scale = function(v, factor) return { x = mul(v.x, factor), y = mul(v.y, factor) } end
---@type fun(a: skyloom.Vec2, b: skyloom.Vec2): integer
vec2.dot = function(a, b) return mul(a.x, b.x) + mul(a.y, b.y) end
---@type fun(a: skyloom.Vec2, b: skyloom.Vec2): integer
vec2.cross = function(a, b) return mul(a.x, b.y) - mul(a.y, b.x) end
---@type fun(v: skyloom.Vec2): integer
vec2.length = function(v) return length(v.x, v.y, 0) end
---@type fun(a: skyloom.Vec2, b: skyloom.Vec2): integer
vec2.distance = function(a, b) return length(a.x - b.x, a.y - b.y, 0) end

---@param v skyloom.Vec2
---@return skyloom.Vec2 unit or zero, for zero
function vec2.normalize(v)
  local x, y = normalize(v.x, v.y, 0)
  return { x = x, y = y }
end

---@param v skyloom.Vec2
---@param angle integer fixed, in radians from the x axis towards the y axis
---@return skyloom.Vec2
function vec2.rotate(v, angle)
  local sin, cos = fixed.sin(angle), fixed.cos(angle)
  return { x = mul(v.x, cos) - mul(v.y, sin), y = mul(v.x, sin) + mul(v.y, cos) }
end

---@type fun(x: integer, y: integer, z: integer): skyloom.Vec3
vec3.new = function(x, y, z) return { x = x, y = y, z = z } end
---@type fun(a: skyloom.Vec3, b: skyloom.Vec3): skyloom.Vec3
vec3.add = function(a, b) return { x = a.x + b.x, y = a.y + b.y, z = a.z + b.z } end
---@type fun(a: skyloom.Vec3, b: skyloom.Vec3): skyloom.Vec3
vec3.sub = function(a, b) return { x = a.x - b.x, y = a.y - b.y, z = a.z - b.z } end
---@type fun(v: skyloom.Vec3, factor: integer): skyloom.Vec3
vec3.scale = function(v, factor) return { x = mul(v.x, factor), y = mul(v.y, factor), z = mul(v.z, factor) } end
---@type fun(a: skyloom.Vec3, b: skyloom.Vec3): integer
vec3.dot = function(a, b) return mul(a.x, b.x) + mul(a.y, b.y) + mul(a.z, b.z) end
---@type fun(v: skyloom.Vec3): integer
vec3.length = function(v) return length(v.x, v.y, v.z) end
---@type fun(a: skyloom.Vec3, b: skyloom.Vec3): integer
vec3.distance = function(a, b) return length(a.x - b.x, a.y - b.y, a.z - b.z) end

---@param a skyloom.Vec3
---@param b skyloom.Vec3
---@return skyloom.Vec3
function vec3.cross(a, b)
  return { x = mul(a.y, b.z) - mul(a.z, b.y), y = mul(a.z, b.x) - mul(a.x, b.z), z = mul(a.x, b.y) - mul(a.y, b.x) }
end

---@param v skyloom.Vec3
---@return skyloom.Vec3 unit or zero, for zero
function vec3.normalize(v)
  return vec3.new(normalize(v.x, v.y, v.z))
end

return fixed
