-- case: Lua C modules that were compiled for stock Lua 5.4 load, work and raise
-- needs: lua-cjson
-- needs: lua-lpeg
local check = require "check"

check.case(function()
  local cjson, lpeg = require "cjson", require "lpeg"
  check.eq(cjson.decode(cjson.encode { name = "wanderer", bag = { "rope" } }), { name = "wanderer", bag = { "rope" } })
  check.ok(check.fails(cjson.decode, "{oops"):find "character 2")
  local number = lpeg.R "09" ^ 1 / tonumber
  check.eq(lpeg.Ct(number * ("," * number) ^ 0):match "1,22,333", { 1, 22, 333 })
end)
