-- case: a wrong size or colliding keys raise, and passing on or trashing the message in hand does not free it twice
local skynet = require "skynet"
local check = require "check"

skynet.register_protocol { name = "raw", id = 100, unpack = function(...) return ... end }

check.case(function()
  local message, size = skynet.pack "value"
  for _, wrong in ipairs { -1, 1 << 20, 1 << 40, math.maxinteger } do
    check.fails(skynet.tostring, message, wrong)
    check.fails(skynet.unpack, message, wrong)
    check.fails(skynet.rawsend, skynet.self(), "lua", message, wrong)
  end
  check.eq(skynet.unpack(message, size), "value", "a refused send leaves the buffer")
  skynet.trash(message, size)

  -- Multiples of this fall in one chain of Lua's tables of 8,192 and 16,384 slots.
  local colliding, spread = { "\6" }, {}
  for i = 1, 12000 do colliding[i + 1], spread[i << 32] = skynet.packstring(i * 8191 * 16383, true), true end
  check.ok(check.fails(skynet.unpack, table.concat(colliding) .. "\0"):find "have one hash")
  check.eq(skynet.unpack(skynet.packstring(spread)), spread)

  skynet.dispatch("raw", function(_, _, bytes, length)
    skynet.trash(bytes, length)
    check.fails(skynet.tostring, bytes, length + 1)
    skynet.ret(bytes, length)
  end)
  for i = 1, 100 do
    check.eq(skynet.tostring(skynet.rawcall(skynet.self(), "raw", "bounce " .. i)), "bounce " .. i)
  end
end)
