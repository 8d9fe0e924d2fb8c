-- case: filter, inject, tracecall, trace_timeout, harbor links and message recording do what the manual says
-- config: logpath = scratch
-- log: <TRACE given> \d+ request
local skynet = require "skynet"
local check = require "check"
local core = require "skynet.core"
local harbor = require "skynet.harbor"

if ... == "peer" then
  local CMD = { version = function() return 1 end, tag = skynet.tracetag }
  return skynet.filter(function(kind, ...) return kind == 77 and skynet.PTYPE_LUA or kind, ... end, function()
    skynet.dispatch("lua", function(_, _, name) skynet.retpack(CMD[name]()) end)
  end)
end

check.case(function()
  local peer = check.spawn "peer"
  skynet.register_protocol { name = "alias", id = 77, pack = skynet.pack, unpack = skynet.unpack }
  check.eq(skynet.call(peer, "alias", "version"), 1)
  check.eq({ skynet.call(peer, "debug", "RUN", "function _P.lua.CMD.version() return 2 end print(_U.proto.lua.id)") },
    { true, "10" })
  check.eq(skynet.call(peer, "lua", "version"), 2)
  check.eq(skynet.unpack(skynet.tracecall("given", peer, "lua", skynet.pack "tag")), "given")
  check.eq(skynet.tracetag(), nil)

  skynet.trace_timeout(true)
  local timer = skynet.timeout(1000, print)
  check.ok(skynet.task(skynet.task(timer)):find "small_modules%.lua:%d+", "where the timer was set")

  harbor.link(9)
  harbor.connect(0)
  check.ok(check.fails(harbor.connect, 9):find "skynet.cluster")

  core.command("LOGON", skynet.address(peer))
  skynet.call(peer, "lua", "version")
  core.command("LOGOFF", skynet.address(peer))
  local record <close> = assert(io.open(("%s/%08x.log"):format(skynet.getenv "scratch", peer)))
  local line = skynet.address(skynet.self()) .. " 10 %d+ %d+ 3c76657273696f6e"
  local shape = "^open time: %d+ .-\n" .. line .. "\nclose time: %d+\n$"
  check.ok(record:read("a"):find(shape), "the record")
end)
