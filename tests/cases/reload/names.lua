-- case: what a reload takes for a name, and what it refuses
-- config: lua_path = scratch .. "/?.lua;" .. lua_path; luaservice = scratch .. "/?.lua;" .. luaservice
-- config: snax = scratch .. "/?.lua"; lua_cpath = scratch .. "/?.so"
local skynet = require "skynet"
local check = require "check"
local rig = require "rig"
local snax = require "skynet.snax"

check.case(function()
  for _, name in ipairs { "skynet", "skynet.socket", "skynet.core", "launcher", "skyloom.actor" } do
    rig.refuses(name .. " is built in", name)
  end
  assert(io.open(skynet.getenv "scratch" .. "/fast.so", "w")):close()
  rig.refuses("fast is a native library", "fast")
  rig.refuses("there is no loaded module, service or file called nothing", "nothing")

  rig.write("race", "return { init = function() return {} end, step = function() end }")
  require("skyloom.simulation").load "race"
  rig.refuses("a lockstep simulation is neither", "race")

  rig.write("wallet", "function response.get() return 1 end")
  local wallet = snax.newservice "wallet"
  rig.edit("wallet", "1", "2")
  rig.refuses("snax.hotfix", "wallet")
  check.eq(wallet.req.get(), 1)

  -- Modules on a path that only this service has, one of them under two spellings.
  local scratch = skynet.getenv "scratch"
  assert(os.execute(("mkdir '%s/a' '%s/b'"):format(scratch, scratch)))
  rig.write("a/tool", "return { get = function() return 1 end }")
  rig.write("b/tool", "return {}")
  package.path = ("%s/a/?.lua;%s"):format(scratch, package.path)
  local tool, again = require "tool", dofile(scratch .. "/./a/tool.lua")
  rig.edit("a/tool", "1", "2")
  rig.has(rig.reload "tool", "only functions are replaced")
  check.eq({ tool.get(), again.get(), dofile(scratch .. "/./a/tool.lua").get() }, { 2, 2, 2 })
  require "b.tool"
  rig.refuses("tool may mean", "tool")
  rig.has(rig.reload "b.tool", "no change")

  rig.write("needy", "return { size = SET_AT_RUN_TIME.size }")
  _G.SET_AT_RUN_TIME = { size = 1 }
  require "needy"
  rig.edit("needy", "size =", "width =")
  rig.refuses("fails when it is run apart from the service", "needy")

  rig.write("stripped", string.dump(load "local n = 1; return function() return n end", true))
  local stripped = require "stripped"
  rig.write("stripped", "return function() return 2 end")
  rig.refuses("stripped bytecode", "stripped")
  check.eq(stripped(), 1)
end)
