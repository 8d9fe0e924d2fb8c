-- case: services that start, load or end during reloads, and reloads that overlap, all come out with the latest code
-- config: lua_path = scratch .. "/?.lua;" .. lua_path; luaservice = scratch .. "/?.lua;" .. luaservice
-- timeout: 90
local skynet = require "skynet.manager"
local check = require "check"
local rig = require "rig"

check.case(function()
  rig.write("left", "return { get = function() return 0 end }")
  rig.write("right", "return { get = function() return 0 end }")
  rig.write("agent", [[
    local skynet = require "skynet"
    local left, CMD = require "left", {}
    function CMD.get() return left.get(), require("right").get() end
  ]] .. rig.SERVE)
  local agents, is_churning, churned = {}, true, 0
  for index = 1, 100 do agents[index] = skynet.newservice "agent" end
  skynet.call(agents[1], "lua", "get")
  skynet.fork(function()
    while is_churning do
      local address, position = skynet.newservice "agent", math.random(#agents)
      skynet.kill(agents[position])
      agents[position], churned = address, churned + 1
      skynet.send(agents[math.random(#agents)], "lua", "get")
    end
    is_churning = nil
  end)

  for version = 1, 4 do
    local outcomes, before = {}, churned
    for _, name in ipairs { "left", "right" } do
      rig.edit(name, "return " .. version - 1, "return " .. version)
      skynet.fork(function() table.insert(outcomes, { rig.try(3000, name) }) end)
    end
    check.eventually(function() return outcomes[2] and churned > before end, "the reloads", 60)
    for _, outcome in ipairs(outcomes) do check.ok(outcome[1], outcome[2]) end
    for index = 1, #agents do
      local address = agents[index]
      local ok, left, right = pcall(skynet.call, address, "lua", "get")
      if ok or agents[index] == address then check.eq({ left, right }, { version, version }) end
    end
  end
  is_churning = false
  check.eventually(function() return is_churning == nil end)

  -- A module that is blocked in its top level is waited for.
  rig.write("slow", [[
    local skynet = require "skynet"
    skynet.wait "slow"
    return { get = function() return 1 end }
  ]])
  skynet.fork(require, "slow")
  skynet.yield()
  rig.edit("slow", "return 1", "return 2")
  skynet.timeout(10, function() skynet.wakeup "slow" end)
  rig.reload "slow"
  check.eq(require("slow").get(), 2)
end)
