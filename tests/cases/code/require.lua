-- case: a module may block while it loads; others wait for it, fail with it, and cycles raise instead of hanging
-- config: lua_path = lua_path .. ";" .. scratch .. "/?.lua"
local skynet = require "skynet"
local check = require "check"
local watch = require "watch"

check.case(function()
  for name, body in pairs {
    slow = "skynet.sleep(3) return {}", bad = "skynet.sleep(3) error 'broke'", own = "return require 'own'",
    hen = "skynet.sleep(2) return require 'egg'", egg = "skynet.sleep(2) return require 'hen'", stuck = "skynet.wait()",
  } do
    local file <close> = assert(io.open(("%s/%s.lua"):format(skynet.getenv "scratch", name), "w"))
    file:write("local skynet = require 'skynet' ", body)
  end
  local first, second = watch(require, "slow"), watch(require, "slow")
  check.ok(first:returns "slow" == second:returns "slow" and select("#", first:returns "slow") == 1, "one module")

  first, second = watch(require, "bad"), watch(require, "bad")
  first:fails "the loader"
  second:fails "the waiter"
  check.ok(check.fails(require, "own"):find "circular dependency")
  first, second = watch(require, "hen"), watch(require, "egg")
  first:fails "a cycle across coroutines"
  second:fails "a cycle across coroutines"
  first, second = watch(require, "stuck"), watch(require, "stuck")
  skynet.killthread(first.thread)
  second:fails "the waiter of a killed loader"
  check.ok(check.fails(require, "absent"):find "absent%.lua", "the paths that were searched")
end)
