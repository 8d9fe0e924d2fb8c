-- case: 100 reloads under load fail no call, lose no state, and leave memory flat
-- config: lua_path = scratch .. "/?.lua;" .. lua_path; luaservice = scratch .. "/?.lua;" .. luaservice
-- timeout: 180
local skynet = require "skynet"
local check = require "check"
local host = require "skyloom.private.host"
local rig = require "rig"

local SERVICES, CALLERS = 3, 4

check.case(function()
  rig.write("score", [[
    local score, total = {}, 0
    local VERSION = 0
    function score.add() total = total + 1; return VERSION end
    function score.total() return total, "a long constant, which lies in the memory of version 0" end
    return score
  ]])
  rig.write("counter", [[
    local skynet = require "skynet"
    local score, CMD = require "score", {}
    local add = score.add
    function CMD.add() skynet.yield(); return add() end
    function CMD.total() return score.total(), 0 end
  ]] .. rig.SERVE)
  local services, answered, failures, working, is_on = {}, {}, {}, 0, false
  for index = 1, SERVICES do services[index], answered[index] = skynet.newservice "counter", 0 end

  local function call_without_pause(index)
    local latest = 0
    while is_on do
      local ok, version = pcall(skynet.call, services[index], "lua", "add")
      if ok and version >= latest then answered[index], latest = answered[index] + 1, version end
      if latest ~= version then failures[#failures + 1] = version end
    end
    working = working - 1
  end

  local function reload_under_load(first, last)
    is_on, working = true, SERVICES * CALLERS
    for caller = 1, working do skynet.fork(call_without_pause, caller % SERVICES + 1) end
    for version = first, last do
      rig.edit("score", "VERSION = " .. version - 1, "VERSION = " .. version, "version " .. version - 1,
        "version " .. version)
      rig.edit("counter", "total(), " .. version - 1, "total(), " .. version)
      rig.has(rig.reload("score", "counter"), "in 3 services")
    end
    is_on = false
    check.eventually(function() return working == 0 end)
    local kib = 0
    for _, service in ipairs { skynet.uniqueservice "skyloom_reload", table.unpack(services) } do
      for _ = 1, 4 do skynet.call(service, "debug", "GC") end
      kib = kib + skynet.call(service, "debug", "MEM")
    end
    return kib, host.reloading().live_versions()
  end

  local early_kib, early_versions = reload_under_load(1, 20)
  local kib, versions = reload_under_load(21, 100)
  check.eq(failures, {})
  for index, service in ipairs(services) do
    check.ok(answered[index] > 100)
    check.eq({ skynet.call(service, "lua", "total") }, { answered[index], 100 })
    check.eq(skynet.call(service, "lua", "add"), 100)
  end
  check.eq(versions, early_versions, "versions of code")
  check.ok(kib < early_kib * 1.1, ("the heaps grew from %.0f to %.0f KiB"):format(early_kib, kib))
  skynet.error(("heaps %.0f KiB, then %.0f KiB"):format(early_kib, kib))
end)
