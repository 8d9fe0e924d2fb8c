-- case: a failed call says who was called and why
local skynet = require "skynet"
local check = require "check"
local watch = require "watch"

if ... == "peer" then
  return skynet.start(function()
    skynet.dispatch("lua", function(session, source, how, target)
      if how == "raise" then error "out of stock" end
      if how == "huge" then error(("x"):rep(100000)) end
      if how == "refuse" then skynet.response()(false, "closed for the night") end
      if how == "hang" then skynet.wait() end
      if how == "exit" then skynet.exit() end
      if how == "redirect" then skynet.redirect(target, source, "lua", session, skynet.pack "raise") end
    end)
  end)
elseif ... == "broken" then
  return skynet.start(function() error "no database" end)
end

local function says(text, ...)
  for _, part in ipairs { ... } do check.ok(text:find(part, 1, true), ("%q lacks %q"):format(text, part)) end
end

check.case(function()
  local peer, other, dead = check.spawn "peer", check.spawn "peer", check.spawn "peer"
  local who = skynet.address(peer) .. " (snlua reasons)"
  local function failure(...) return check.fails(skynet.call, ...) end
  skynet.name(".shop", peer)
  skynet.kill(dead)

  says(failure(peer, "lua", "raise"), "call failed: " .. who, "reasons.lua:9: out of stock")
  says(failure(".shop", "lua", "raise"), "call failed: .shop at " .. who)
  says(failure(peer, "lua", "forget"), "call failed", who, "without a reply")
  says(failure(peer, "lua", "refuse"), "call failed", "closed for the night")
  says(failure(other, "lua", "redirect", peer), who, "out of stock")
  says(failure(other, "lua", "redirect", dead), "call failed", "does not exist")
  says(failure(2 << 24 | 5, "lua"), "call failed", "skynet.cluster")
  says(failure(".logger", "lua"), "call failed", "answers no calls")
  says(failure(dead, "lua"), "call to invalid address " .. skynet.address(dead))
  says(check.fails(skynet.rawcall, peer, "lua", "\7"), "call failed", "Invalid serialize stream")
  says(check.fails(check.spawn, "broken"), "call failed", "cannot start reasons broken", "no database")
  check.ok(#failure(peer, "lua", "huge") < 4200, "the reason is cut short")

  local served, queued = watch(skynet.call, peer, "lua", "hang"), watch(skynet.call, other, "lua", "hang")
  skynet.call(peer, "debug", "PING")
  skynet.kill(peer)
  says(select(2, served:ends "a killed callee"), "call failed", skynet.address(peer), "snlua reasons was killed")
  skynet.send(other, "lua", "exit")
  says(select(2, queued:ends "a callee that exits"), "call failed", "snlua reasons exited")
end)
