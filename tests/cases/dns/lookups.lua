-- case: skynet.dns shares look-ups, survives a killed caller, falls back to an expired entry and says why it failed
local skynet = require "skynet"
local dns = require "skynet.dns"
local check = require "check"
local nameserver = require "nameserver"

check.case(function()
  local asked, gone = {}, false
  nameserver.start(function(name, kind)
    asked[name] = (asked[name] or 0) + 1
    if gone or name == "absent.test" then return {} end
    if kind == 28 then return { nameserver.record(28, 60, ("\0"):rep(15) .. "\1") } end
    return { nameserver.record(1, name == "brief.test" and 0 or 60, "\127\0\0\2") }
  end)

  local answered = 0
  local function resolve(name)
    check.eq(dns.resolve(name), "127.0.0.2")
    answered = answered + 1
  end
  local first = skynet.fork(resolve, "shared.test")
  for _ = 1, 20 do skynet.fork(resolve, "Shared.test.") end
  skynet.fork(skynet.killthread, first)
  for i = 1, 200 do skynet.fork(resolve, ("host%d.test"):format(i)) end
  check.eventually(function() return answered == 220 end, "every answer")
  check.eq(asked["shared.test"], 1)

  select(2, dns.resolve "shared.test")[1] = "scribbled"
  check.eq({ dns.resolve "shared.test" }, { "127.0.0.2", { "127.0.0.2" } })
  check.eq(dns.resolve("shared.test", true), "0:0:0:0:0:0:0:1")
  check.eq({ dns.resolve "a..test" }, { nil, "illegal name" })
  check.ok(check.fails(dns.resolve, "absent.test"):find "timeout or no answer for absent.test from .*: no such name")

  dns.resolve "brief.test"
  gone = true
  check.eq({ dns.resolve "brief.test", asked["brief.test"] }, { "127.0.0.2", 2 }, "expired, and better than nothing")

  check.ok(check.fails(dns.server, "127.0.0.1", 70000):find "70000 is not a port")
  check.ok(check.fails(dns.server):find "names no name server")
  dns.DEFAULT_RESOLV_CONF = skynet.getenv "scratch" .. "/resolv.conf"
  local file = assert(io.open(dns.DEFAULT_RESOLV_CONF, "w"))
  file:write "; nameserver 127.0.0.8\nsearch test\nnameserver 127.0.0.1 # ours\nnameserver 127.0.0.9\n"
  file:close()
  dns.server(nil, check.port(4))
  gone = false
  check.eq(dns.resolve "new.test", "127.0.0.2")
end)
