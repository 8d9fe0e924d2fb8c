-- case: an edit of how a library's object is made takes effect or is named, and no other object is named
-- config: lua_path = scratch .. "/?.lua;" .. lua_path; luaservice = scratch .. "/?.lua;" .. luaservice
-- needs: native libraries
local check = require "check"
local rig = require "rig"
local sharetable = require "skynet.sharetable"

local function notes(...)
  rig.edit("zone", ...)
  return (rig.reload("zone"):gsub("^[^\n]*%s*", ""))
end

check.case(function()
  sharetable.loadtable("easy", { hp = 1 })
  sharetable.loadtable("hard", { hp = 9 })
  rig.write("one", "")
  rig.write("two", "")
  rig.write("zone", ([[
    local sproto = require "sproto"
    local map = require("skyloom.aoi").new(10)
    local zone = {
      version = 1,
      schema = sproto.parse ".A { x 0 : integer }",
      send = sproto.parse(".package { type 0 : integer }"):host():attach(sproto.parse ".B {} ping 1 {}"),
      lock = require "skynet.queue"(),
      filter = require("bson").encode { level = 3 },
      file = io.open %q,
      words = ("a b"):gmatch "%%a",
      block = require("hybrid").imitate(require("bson").encode { text = "old" }),
      round = math.floor,
      monster = require("skynet.sharetable").query "easy",
    }
    require("skyloom.timer").every(3600000, print, require("lpeg").P "tick")
    function zone.place(id, x) return (map:place(id, x, 0)) end
    return zone
  ]]):format(rig.path "one"))
  local zone = require "zone"
  zone.place(1, 0)
  zone.schema:encode("A", { x = 1 })

  check.eq(notes("version = 1", "version = 2"), "")
  check.eq(notes("new(10)", "new(20)"), "not made anew: map")
  check.eq({ zone.place(2, 15), zone.place(3, -5) }, { {}, { 1 } })
  check.eq(notes("x 0", "y 0"), "not made anew: schema")
  check.eq(notes("ping 1", "ping 2"), "not made anew: send")
  check.eq(notes("level = 3", "level = 4"), "not made anew: filter")
  check.eq(notes("one.lua", "two.lua"), "not made anew: file")
  check.eq(notes('"a b"', '"c d"'), "not made anew: words")
  check.eq(notes('"old"', '"new"'), "not made anew: block")
  check.eq(notes('P "tick"', 'P "tock"'), "not called with its new arguments: skyloom.timer.every()")
  check.eq(notes("math.floor", "math.ceil", '"easy"', '"hard"'), "")
  check.eq({ zone.round(0.5), zone.monster.hp }, { 1, 9 })
end)
