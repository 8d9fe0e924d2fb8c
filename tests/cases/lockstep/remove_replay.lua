-- case: a replay's file can be removed, and a failure names the path and the cause
local skynet = require "skynet"
local check = require "check"
local lockstep = require "skyloom.lockstep"

check.case(function()
  local path = skynet.getenv "scratch" .. "/old.replay"
  assert(io.open(path, "w")):close()
  check.eq({ lockstep.remove_replay(path) }, { true })
  check.eq(io.open(path), nil)
  local removed, problem = lockstep.remove_replay(path)
  check.ok(not removed and problem:find(path .. ": No such file", 1, true), problem)
  check.ok(check.fails(lockstep.remove_replay):find "path is a string")
end)
