-- case: the limits of hundreds of megabytes and of millions of items are refused with their causes
-- config: lua_path = lua_path .. ";" .. casedir .. "/../mysql/?.lua"
-- variant: subject = "pack"
-- variant: subject = "line"
-- variant: subject = "mysql"
-- variant: subject = "captures"
-- variant: subject = "schema_count"
-- variant: subject = "schema_bytes"
-- variant: subject = "unanswered"
-- heavy: it takes up to 3 GiB
-- timeout: 180
local skynet = require "skynet"
local check = require "check"
local past = require "past"
local socket = require "skynet.socket"
local sproto = require "sproto"
local wire = require "wire"

if ... then return skynet.start(function() skynet.dispatch("lua", function() skynet.ignoreret() end) end) end

local MEBIBYTE = ("x"):rep(1 << 20)
local subjects = {}

function subjects.pack()
  local list = {}
  for index = 1, 2048 do list[index] = MEBIBYTE end
  past.refuses("2 GiB", skynet.pack, list)
end

function subjects.line()
  for _, read in ipairs { socket.readline, socket.readall } do
    local near, far = wire.pair()
    local reading = check.later("the refusal", read, far)
    for _ = 1, 260 do
      socket.write(near, MEBIBYTE)
      while (wire.stat(near) or { wbuffer = 0 }).wbuffer > 8 << 20 do skynet.sleep(1) end
    end
    check.ok(not reading())
    check.ok(socket.disconnected(far) or socket.invalid(far))
    socket.close(far)
  end
end

function subjects.mysql()
  local fixture = require "fixture"
  local db = fixture.connect { port = fixture.mock(function(put, get)
    put(fixture.greeting())
    while get() do put(fixture.OK) end
  end) }
  past.refuses("over the limit of 1 GiB", db.query, db, MEBIBYTE:rep(1024))
  check.eq(db:query "do 0".affected_rows, 0)
end

function subjects.captures()
  local lpeg = require "lpeg"
  local pattern = (lpeg.P(1) / 0) ^ 0
  past.each { { 1 << 23, "too many captures", function(count) pattern:match(("x"):rep(count)) end } }
end

function subjects.schema_count()
  for index = 1, 65536 do sproto.parse((".T%d {}"):format(index)) end
  past.refuses("at most 65536 different schemas", sproto.parse, ".More {}")
  check.ok(sproto.parse ".T1 {}":exist_type "T1")
end

function subjects.schema_bytes()
  local types, loaded = past.join(3900, "." .. ("N"):rep(1000) .. "%d {}\n"), 0
  past.refuses("of 256 MiB", function()
    while loaded < 100 do loaded = sproto.parse(("%s.T%d {}"):format(types, loaded)) and loaded + 1 end
  end)
  check.ok(loaded >= 64, loaded)
end

function subjects.unanswered()
  local cluster = require "skynet.cluster"
  cluster.reload { home = "127.0.0.1:" .. check.port() }
  cluster.open "home"
  local silent, fd = check.spawn "silent", wire.dial(check.port())
  local function call(session) return string.pack("<BBBI4I4", 0, 9, 0, silent, session) end
  socket.write(fd, past.join((1 << 20) + 1, call))
  check.eq(wire.unframe(fd), string.pack("<I4B", (1 << 20) + 1, 0) .. "too many calls are unanswered")
end

check.case(subjects[skynet.getenv "subject"])
