-- case: no caller is left waiting at the edges: a full heap, a closed coroutine, a start that never begins
-- needs: native libraries
local skynet = require "skynet"
local check = require "check"
local watch = require "watch"
local core = require "skynet.core"

if ... == "full" then
  skynet.memlimit(1 << 20)
  local dead, hoard = coroutine.create(function() end), nil
  coroutine.resume(dead)
  return check.serve { resume = function()
    pcall(function() while true do hoard = { hoard } end end)
    pcall(function() while true do hoard[1] = { hoard[1] } end end)
    local _, ok, problem = pcall(coroutine.resume, dead)
    hoard = nil
    return ok, problem
  end }
elseif ... == "overfull" then
  skynet.start(function() return ("x"):rep(1000) end)
  return skynet.memlimit(1)
elseif ... == "failing" then
  local boss, exit = tonumber((select(2, ...))), skynet.exit
  function skynet.exit() skynet.send(boss, "lua", "own exit"); exit() end
  return skynet.start(function() skynet.fork(skynet.send, boss, "lua", "fork"); error "on purpose" end)
elseif ... == "caller" then
  return check.serve { call = function(boss) skynet.call(boss, "lua", "defer") end }
elseif ... == "filter" then
  return skynet.filter(function(kind, message, size, ...)
    if kind ~= skynet.PTYPE_LUA then return kind, message, size, ... end
    return kind, skynet.packstring "rewritten", nil, ...
  end, function() skynet.dispatch("lua", function(_, _, word) skynet.retpack(word) end) end)
end

check.case(function()
  local me, heard, handler, respond, context = skynet.self(), {}, nil, nil, nil
  skynet.dispatch("lua", function(_, _, word)
    heard[#heard + 1] = word
    if word == "wait" then handler = coroutine.running(); skynet.wait() end
    if word == "defer" then respond = skynet.response() else skynet.ret() end
    context = { skynet.context() }
  end)
  check.eq({ skynet.call(check.spawn "full", "lua", "resume") }, { false, "cannot resume dead coroutine" })
  watch(check.spawn, "overfull"):fails "a start that has no memory to begin"
  check.fails(check.spawn, "failing", me)
  check.eventually(function() return heard[1] end, "its exit")
  skynet.sleep(5)
  check.eq(heard, { "own exit" }, "a failed start exits, and runs no fork")
  check.eq(skynet.call(check.spawn "filter", "lua", "original"), "rewritten")

  local call = watch(skynet.call, me, "lua", "wait")
  coroutine.close(check.eventually(function() return handler end))
  call:fails "a call whose waiting handler was closed"

  local caller = check.spawn "caller"
  skynet.send(caller, "lua", "call", me)
  check.eventually(function() return respond end)
  check.eq({ respond "TEST", context }, { true, { nil, caller } })
  skynet.kill(caller)
  check.eq({ respond "TEST", respond(true) }, { false, false })

  heard = {}
  local next_reply = skynet.request { me, "lua", "requested" }:select()
  skynet.send(me, "lua", "sent")
  next_reply()
  check.eq(heard, { "requested", "sent" }, "select sends at once")

  local launch = watch(skynet.call, ".launcher", "lua", "LAUNCH", "probe", "silent")
  for address, line in pairs(skynet.call(".launcher", "lua", "LIST")) do
    if line == "probe silent" then core.command("KILL", address) end
  end
  launch:fails "a native service that ends before it reports"
end)
