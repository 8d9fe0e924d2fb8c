-- case: a value follows its file if the service has left it alone, and is state if not
-- config: lua_path = scratch .. "/?.lua;" .. lua_path; luaservice = scratch .. "/?.lua;" .. luaservice
local skynet = require "skynet"
local check = require "check"
local rig = require "rig"

check.case(function()
  rig.write("shop", [[
    local skynet = require "skynet"
    local shop = { limit = 5, sold = 0, gone = true, name = "shop" }
    local PRICE = 10
    local TAX <const> = 1
    local DOUBLE = PRICE * 2
    local STOCK = { sword = { price = 3, left = 9 } }
    local count, buyers, opened, rate = 0, {}, skynet.hpc(), 1
    local MODES = { shut = { greeting = "no" }, open = { greeting = "yes" } }
    local mode = MODES.shut
    function shop.buy(who)
      count, buyers[who], shop.sold, STOCK.sword.left, mode = count + 1, true, shop.sold + 1, 8, MODES.open
    end
    function shop.tell()
      return { PRICE, TAX, DOUBLE, count, buyers, STOCK, mode, MODES.shut, rate }, opened
    end
    return shop
  ]])
  local shop = require "shop"
  shop.buy "ann"
  local _, opened = shop.tell()

  rig.edit("shop", "PRICE = 10", "PRICE = 12", "<const> = 1", "<const> = 2", "limit = 5, sold = 0, gone = true",
    "limit = 6, sold = 100, added = { 1 }", "= 0, {}, skynet.hpc(), 1", "= 50, {}, skynet.hpc(), 1.0",
    "price = 3, left = 9 }", "price = 4, left = 20 }, axe = { price = 7 }", '"no" }', '"sorry", is_shut = true }')
  local report = rig.reload "shop"
  for _, part in ipairs { "shop.lua in 1 service", "kept as state: count", "kept as state: left" } do
    rig.has(report, part)
  end
  check.ok(require "shop" == shop)
  check.eq({ shop.tell() }, { {
    12, 2, 24, 1, { ann = true }, { sword = { price = 4, left = 8 }, axe = { price = 7 } }, { greeting = "yes" },
    { greeting = "sorry", is_shut = true }, 1.0,
  }, opened })
  check.eq({ shop.limit, shop.sold, shop.gone, shop.added }, { 6, 1, nil, { 1 } })
  rig.has(rig.reload "shop", "no change in")

  -- A new local starts from the file, and new functions share it and the old ones.
  rig.edit("shop", "function shop.buy(who)", [[
    local visits = 7
    function shop.visits() return visits, count, buyers end
    function shop.buy(who) visits = visits + 1]])
  rig.reload "shop"
  shop.buy "bob"
  check.eq({ shop.visits() }, { 8, 2, { ann = true, bob = true } })

  -- A file of data alone, whose first version stays in memory for the sake of its long string.
  rig.write("rules", ("return { width = 2, motto = %q }"):format(("long "):rep(20)))
  rig.write("map", [[
    local AREA <const> = require("rules").width * 10
    return function() return AREA end
  ]])
  local rules, area = require "rules", require "map"
  for width = 3, 5 do
    skynet.call(skynet.self(), "debug", "GC")
    rig.edit("rules", "width = " .. width - 1, "width = " .. width)
    rig.reload "rules"
    check.eq({ rules.width, area() }, { width, width * 10 })
  end

  rig.write("legacy", [[
    Legacy = Legacy or { calls = 0 }
    LEGACY_LIMIT = 1
    function Legacy.call() Legacy.calls = Legacy.calls + 1; return "old" end
    function string.shout(text) return text .. "!" end
  ]])
  require "legacy"
  _G.Legacy.call()
  rig.edit("legacy", '"old"', '"new"', "LIMIT = 1", "LIMIT = 2 function table.first(t) return t[1] end", '"!"', '"!!"')
  rig.reload "legacy"
  check.eq({ _G.Legacy.call(), _G.Legacy.calls, _G.LEGACY_LIMIT, ("a"):shout() }, { "new", 2, 2, "a!!" })
  check.eq(rawget(table, "first") { 4 }, 4)

  rig.write("operators", [[
    local strings = getmetatable ""
    local methods = strings.__index
    function methods.initial(text) return text:sub(1, 1) end
    function strings.__index(text, key) return math.type(key) and text:sub(key, key) or methods[key] end
    function strings.__call(text) return text .. "?" end
  ]])
  require "operators"
  rig.edit("operators", '"?" end', '"??" end function strings.__shl(a, b) return a .. b end error "typo"')
  rig.refuses("typo", "operators")
  check.eq({ ("ab")(), ("ab")[2], ("ab"):initial(), getmetatable("").__shl }, { "ab?", "b", "a" })
  rig.edit("operators", ' error "typo"', "", "sub(1, 1)", "sub(1, 1):upper()")
  rig.reload "operators"
  check.eq({ ("ab")(), ("ab")[2], ("ab"):initial(), "a" << "b" }, { "ab??", "b", "A", "ab" })
end)
