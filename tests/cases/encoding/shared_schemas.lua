-- case: a schema serves every service, whatever they have saved, deleted or named before it was loaded
-- log: by_id 2 : \*Item\(id\)
local check = require "check"
local core = require "sproto.core"
local loader = require "sprotoloader"
local parser = require "sprotoparser"
local skynet = require "skynet"
local sproto = require "sproto"

-- Built at run time, so that each service has its own copy before the schema shares the name.
local late, long = ("late"):rep(2), ("long"):rep(11)
local text = (".Item { id 0 : integer } .M { %s 0 : integer  %s 1 : string  by_id 2 : *Item(id) }"):format(late, long)
local value = { [late] = 1, [long] = "two", by_id = { [3] = { id = 3 } } }

if ... == "other" then
  return check.serve {
    echo = function(bytes)
      local schema = loader.load(5)
      check.eq(schema:decode("M", bytes), value)
      return schema:encode("M", value)
    end,
  }
end

check.case(function()
  local other = check.spawn "other"
  check.ok(check.fails(loader.load, 5):find "no schema has been saved in slot 5")
  check.fails(loader.save, parser.parse(text), 16)
  loader.save(parser.parse(text), 5)
  local schema = loader.load(5)
  local bytes = schema:encode("M", value)
  check.eq(skynet.call(other, "lua", "echo", bytes), bytes)

  check.eq(sproto.parse(text).__cobj, schema.__cobj, "equal schemas are loaded once")
  loader.save(parser.parse ".New {}", 5)
  core.deleteproto(schema.__cobj)
  check.eq({ loader.load(5):exist_type "M", (schema:decode("M", bytes)) }, { false, value })
  core.dumpproto(schema.__cobj)

  local seen = {}
  local into = setmetatable({}, { __newindex = seen })
  check.ok(schema:decode("M", bytes, into) == into)
  check.eq(seen, value)

  local pointer, size = require("skynet.socketdriver").str2p(bytes)
  check.eq(schema:decode("M", pointer, size, { kept = true }).kept, true)
  check.eq(sproto.pack(pointer, size), sproto.pack(bytes))
  skynet.trash(pointer, size)
end)
