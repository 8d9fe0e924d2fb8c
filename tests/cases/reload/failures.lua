-- case: if new code does not compile or load in one service, nothing changes in any, nor for those that start later
-- config: lua_path = scratch .. "/?.lua;" .. lua_path; luaservice = scratch .. "/?.lua;" .. luaservice
-- timeout: 60
local skynet = require "skynet"
local check = require "check"
local rig = require "rig"

local GOOD = "Shared = Shared or {}; function Shared.get() return 1 end; return { get = function() return 1 end }"

check.case(function()
  rig.write("first", GOOD)
  rig.write("second", "return { get = function() return 1 end }")
  rig.write("user", [[
    local skynet = require "skynet"
    ROLE = ...
    local first, second, CMD = require "first", require "second", {}
    function CMD.get() return first.get() + second.get() + Shared.get() end
    function CMD.spin(path) while not io.open(path) do end end
  ]] .. rig.SERVE)
  local calls, addresses = {}, {}
  for index, role in ipairs { "a", "b", "odd", "c" } do calls[index], addresses[index] = rig.start("user", role) end
  local function unchanged()
    for _, call in ipairs(calls) do check.eq(call "get", 3) end
    check.eq(rig.start("user", "late") "get", 3)
  end
  local better = GOOD:gsub("return 1", "return 10")
  rig.edit("second", "1", "10")

  rig.write("first", "return {")
  rig.refuses("first.lua:1: unexpected symbol", "second", "first")
  unchanged()

  rig.write("first", (better:gsub("; return", '; assert(ROLE ~= "odd", "not here"); return')))
  rig.has(rig.refuses("first.lua:1: not here", "second", "first"), "user odd " .. skynet.address(addresses[3]))
  unchanged()

  rig.write("extra", "error 'broken'")
  rig.write("first", "require 'extra'; " .. better)
  rig.refuses("extra.lua:1: broken", "first")
  unchanged()

  -- A file that is not reloaded, but that the new code breaks.
  rig.write("first", "return {}")
  rig.write("strict", "local get = assert(require('first').get, 'no get'); return { get = get }")
  require "strict"
  rig.refuses("no get", "first")
  unchanged()

  rig.write("first", "while true do end")
  local ok, report = rig.try(100, "first")
  check.eq(ok, false)
  rig.has(report, "nothing has changed")
  unchanged()

  rig.write("first", "require 'extra'; " .. better)
  rig.write("extra", "return true")
  skynet.send(addresses[4], "lua", "spin", rig.path "go")
  ok, report = rig.try(300, "first", "second")
  check.eq(ok, false)
  rig.has(report, ("user c %s: no answer in 3000 ms"):format(skynet.address(addresses[4])))
  rig.write("go", "")
  unchanged()

  os.rename(rig.path "first", rig.path "away")
  rig.refuses("cannot open " .. rig.path "first", "first")
  os.rename(rig.path "away", rig.path "first")

  -- A service that has not loaded the files is not asked.
  rig.write("bystander", [[
    local skynet = require "skynet"
    local CMD = { spin = function(path) while not io.open(path) do end end }
  ]] .. rig.SERVE)
  skynet.send(skynet.newservice "bystander", "lua", "spin", rig.path "done")
  rig.reload("first", "second")
  rig.write("done", "")
  for _, call in ipairs(calls) do check.eq(call "get", 30) end
  check.eq(rig.start("user", "late") "get", 30)
end)
