-- case: a service that is stuck before its commit, or comes too late to prepare, is named and catches up
-- config: lua_path = scratch .. "/?.lua;" .. lua_path; luaservice = scratch .. "/?.lua;" .. luaservice
-- timeout: 60
local skynet = require "skynet"
local check = require "check"
local rig = require "rig"

local function write_service(name, before_step)
  rig.write(name, [[
    local skynet = require "skynet"
    GENERATION = tonumber(...)
    local rules = require(SERVICE_NAME .. "_rules")
    local CMD, handle = { get = rules.get }, skynet.dispatch "debug"
    skynet.dispatch("debug", function(session, source, request, step, ...)
      if request == "RELOAD" then ]] .. before_step .. [[ end
      return handle(session, source, request, step, ...)
    end)
  ]] .. rig.SERVE)
  rig.write(name .. "_rules", "return { get = function() return 1 end }")
end

local function stuck()
  write_service("busy", ('while step == "commit" and GENERATION == 2 and not io.open %q do end'):format(rig.path "go"))
  local prompt, late, address = rig.start("busy", 1), rig.start("busy", 2)
  rig.edit("busy_rules", "1", "2")
  local ok, report = rig.try(300, "busy_rules")
  check.eq(ok, false)
  rig.has(report, ("in 1 service, but not yet in these:\n  busy 2 %s: no answer"):format(skynet.address(address)))
  rig.write("go", "")
  check.eq({ prompt "get", late "get", rig.start("busy", 3) "get" }, { 2, 2, 2 })
  rig.has(rig.reload "busy_rules", "no change in")
end

-- Each generation starts the next while it prepares, so the fourth is past the last round.
local function late()
  write_service("heir", [[
    if step == "prepare" and GENERATION < 4 and not HAS_HEIR then
      HAS_HEIR = true
      require("skynet.manager").name(".heir" .. GENERATION + 1, skynet.newservice("heir", GENERATION + 1))
    end]])
  local first = rig.start("heir", 1)
  local function last() return skynet.call(".heir4", "lua", "get") end
  rig.write("heir_rules", ([[
    assert(GENERATION < 4 or io.open %q, "not ready")
    return { get = function() return 2 end }
  ]]):format(rig.path "ready"))
  local ok, report = rig.try(3000, "heir_rules")
  check.eq(ok, false)
  rig.has(report, "in 3 services, but not yet in these:\n  heir 4")
  rig.has(report, "not ready")
  check.eq({ first "get", last() }, { 2, 1 })
  rig.write("ready", "")
  rig.has(rig.reload "heir_rules", "in 1 service")
  check.eq({ first "get", last() }, { 2, 2 })
end

check.case(function()
  stuck()
  late()
end)
