-- case: sproto names the field that it cannot encode or decode, and bounds what a value can make it do
local check = require "check"
local core = require "sproto.core"
local skynet = require "skynet"
local sproto = require "sproto"

local schema = sproto.parse [[
  .Pair { key 0 : string  value 1 : integer }
  .M { n 0 : integer  real 1 : double  price 2 : integer(2)  ns 3 : *integer  texts 4 : *string  m 5 : M
       map 6 : *Pair() }
]]

local function refuses(value, message) check.eq(check.fails(schema.encode, schema, "M", value), message) end

check.case(function()
  refuses(nil, "cannot encode M: expected a table, got nil")
  refuses({ n = 1.5 }, "cannot encode M.n: expected an integer, got 1.5")
  refuses({ real = false }, "cannot encode M.real: expected a number, got boolean")
  refuses({ price = 1 / 0 }, "cannot encode M.price: inf does not fit integer(2)")
  refuses({ m = { ns = { 1, 2, {} } } }, "cannot encode M.ns[3]: expected an integer, got table")
  refuses({ m = "text" }, "cannot encode M.m: expected a table, got string")
  refuses({ map = { [true] = 1 } }, "cannot encode Pair.key: expected a string, got boolean")

  local megabyte = ("x"):rep(1 << 20)
  local endless = setmetatable({}, { __index = function() return megabyte end })
  refuses({ texts = endless }, "cannot encode M.texts[16]: the result is larger than 16 MiB")
  check.ok(check.fails(sproto.unpack, ("\0"):rep((2 << 20) + 1)):find "larger than 16 MiB")

  -- A metamethod may raise, or encode something else meanwhile.
  local own = {}
  local raising = setmetatable({}, { __index = function() error(own) end })
  check.ok(select(2, pcall(schema.encode, schema, "M", raising)) == own)
  local nested = setmetatable({ n = 70000 }, { __index = function(_, key)
    return key == "texts" and { schema:pencode("M", { n = 1 }) } or nil
  end })
  check.eq(schema:pdecode("M", schema:pencode("M", nested)), { n = 70000, texts = { "\5\1\4" } })

  check.ok(check.fails(schema.decode, schema, "M", "\1\0\0\0\3\0\0\0abc")
    :find("cannot decode M.n: a number is not of 4 or 8 bytes", 1, true))

  -- In a table of 4,096 places, Lua puts all the multiples of 4,095 in one.
  local maps = sproto.parse ".Entry { key 0 : integer  value 1 : boolean } .M { map 0 : *Entry() }"
  local function round_trip(stride)
    local map = {}
    for index = 1, 4000 do map[index * stride] = true end
    check.eq(maps:decode("M", maps:encode("M", { map = map })), { map = map })
  end
  for _, stride in ipairs { 1, 1000, 4096, 1 << 32 } do round_trip(stride) end
  check.ok(check.fails(round_trip, 4095):find "cannot decode M.map: more than 1024 keys of the map have one hash")

  local pointer, size = skynet.pack "not a handle"
  check.ok(check.fails(core.encode, pointer, {}):find "not a type of a schema")
  check.ok(check.fails(core.encode, schema.__cobj, {}):find "not a type of a schema")
  check.ok(check.fails(core.querytype, core.querytype(schema.__cobj, "M"), "M"):find "not a schema")
  skynet.trash(pointer, size)
end)
