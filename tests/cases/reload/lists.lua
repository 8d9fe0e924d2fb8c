-- case: a reload keeps a list's records themselves, puts no hole in a list, and leaves what was drawn at random alone
-- config: lua_path = scratch .. "/?.lua;" .. lua_path; luaservice = scratch .. "/?.lua;" .. luaservice
local check = require "check"
local json = require "skyloom.json"
local rig = require "rig"

local function records()
  rig.write("goods", [[return { items = {
    { id = "axe", price = 1, sold = 0 }, { id = "bow", price = 2, sold = 0 }, { id = "cap", price = 3, sold = 0 },
  } }]])
  local items = require("goods").items
  local axe, bow, cap = table.unpack(items)
  bow.sold = 9
  rig.edit("goods", '{ id = "axe"', '{ id = "net", price = 5, sold = 0 }, { id = "axe"', "price = 2", "price = 20")
  rig.reload "goods"
  check.ok(#items == 4 and items[2] == axe and items[3] == bow and items[4] == cap)
  check.eq({ items[1], bow }, { { id = "net", price = 5, sold = 0 }, { id = "bow", price = 20, sold = 9 } })

  rig.edit("goods", '{ id = "axe", price = 1, sold = 0 }, ', "")
  rig.reload "goods"
  check.ok(#items == 3 and items[2] == bow and items[3] == cap and axe.id == "axe" and bow.id == "bow")
  rig.edit("goods", '"cap"', '"hat"')
  rig.reload "goods"
  check.ok(items[3] == cap and cap.id == "hat", "a record that is renamed in its place")

  -- Once the service has its own order, the records still follow, and the list does not.
  items[2], items[3] = cap, bow
  rig.edit("goods", '{ id = "net"', '{ id = "oar" }, { id = "net"', "price = 3", "price = 30")
  rig.has(rig.reload "goods", "kept as state: items")
  check.ok(#items == 3 and items[2] == cap and items[3] == bow and cap.price == 30)
end

local function lengths()
  rig.write("lists", [[
    local json = require "skyloom.json"
    return { banned = { "ann", "bob" }, scores = { 0, 0 }, sizes = json.array { 1 }, read = json.decode "[[1] ]" }
  ]])
  local lists = require "lists"
  lists.banned[3], lists.scores[1] = "eve", 7
  rig.edit("lists", ', "bob"', "", "0, 0", "0, 0, 0", "{ 1 }", "{ 1, 2 }", "[1]", "[3]")
  rig.has(rig.reload "lists", "kept as state: banned")
  check.eq({ lists.banned, lists.scores }, { { "ann", "bob", "eve" }, { 7, 0, 0 } })
  check.eq(json.encode { lists.sizes, lists.read }, "[[1,2],[[3]]]")
end

local function drawn()
  rig.write("terrain", [[
    local terrain = { tiles = {}, version = 1 }
    for index = 1, 200 do terrain.tiles[index] = math.random(2) end
    return terrain
  ]])
  local terrain = require "terrain"
  local before = table.concat(terrain.tiles)
  rig.edit("terrain", "version = 1", "version = 2, luck = math.random(5, 9), roll = math.random")
  rig.reload "terrain"
  check.eq({ table.concat(terrain.tiles), terrain.version }, { before, 2 })
  check.ok(terrain.luck >= 5 and terrain.luck <= 9 and terrain.roll == math.random)
end

check.case(function()
  records()
  lengths()
  drawn()
end)
