-- case: a reload's report has 20 notes, and counts the rest
-- config: lua_path = lua_path .. ";" .. casedir .. "/../reload/?.lua;" .. scratch .. "/?.lua"
-- timeout: 60
local skynet = require "skynet"
local check = require "check"
local rig = require "rig"

check.case(function()
  local names = {}
  for index = 1, 25 do
    names[index] = "module" .. index
    rig.write(names[index], "local skynet = require 'skynet' return { wait = function() skynet.wait() return 1 end }")
    skynet.fork(require(names[index]).wait)
    rig.edit(names[index], "return 1", "return 2")
  end
  skynet.yield()
  local report = rig.reload(table.unpack(names))
  check.eq(select(2, report:gsub("old code is still running", "")), 20, report)
  rig.has(report, "and 5 more")
end)
