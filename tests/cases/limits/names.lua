-- case: skynet.dns limits a name, an answer, its queries in flight and its cache
-- timeout: 60
local skynet = require "skynet"
local check = require "check"
local dns = require "skynet.dns"
local nameserver = require "nameserver"
local packets = require "skyloom.private.dns"
local past = require "past"

check.case(function()
  local asked, different, is_silent = {}, 0, false
  nameserver.start(function(name)
    different, asked[name] = different + (asked[name] and 0 or 1), (asked[name] or 0) + 1
    if is_silent then return nil end
    local records = {}
    for index = 1, name == "many.test" and 65 or 1 do
      records[index] = nameserver.record(1, 600, string.char(127, 0, 0, index))
    end
    return records
  end)
  past.each {
    { 63, "illegal name", function(bytes) assert(dns.resolve(("a"):rep(bytes) .. ".test")) end },
    { 253, "illegal name", function(bytes) assert(dns.resolve(("a."):rep(120) .. ("b"):rep(bytes - 240))) end },
  }
  check.eq(#select(2, dns.resolve "many.test"), 64)
  local query = packets.query "old.test"
  local record = nameserver.record(1, 86401, "\127\0\0\1")
  local reply = query:sub(1, 2) .. "\x81\x80\0\1\0\1\0\0\0\0" .. query:sub(13) .. record
  check.eq(packets.reply(query, reply).ttl, 86400)

  dns.flush()
  for index = 1, 4096 do dns.resolve(index .. ".test") end
  asked["1.test"] = nil
  check.eq({ dns.resolve "1.test", asked["1.test"] }, { "127.0.0.1" })
  dns.resolve "4097.test"
  check.ok(dns.resolve "1.test" and asked["1.test"], "the cache is emptied")

  local answered = 0
  different, is_silent = 0, true
  for index = 1, 100 do
    skynet.fork(function() answered = dns.resolve(index .. ".slow.test") and answered + 1 end)
  end
  check.eventually(function() return (asked["1.slow.test"] or 0) > 1 and different >= 64 end, "a second try")
  check.eq(different, 64)
  is_silent = false
  check.eventually(function() return answered == 100 end, "every answer", 30)
end)
