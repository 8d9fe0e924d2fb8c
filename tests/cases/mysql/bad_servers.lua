-- case: a server that breaks the protocol gets an error that says how, and no secret; a slow one is understood
local skynet = require "skynet"
local socket = require "skynet.socket"
local check = require "check"
local fixture = require "fixture"

local OK, EOF, NUMBER = fixture.OK, fixture.EOF, fixture.column("n", 3)

local function after_login(script)
  return fixture.mock(function(put, get, fd)
    put(fixture.greeting())
    for _ = 1, 3 do -- the login, its ping and its query for the charset
      get()
      put(OK)
    end
    get()
    script(put, fd)
  end)
end

check.case(function()
  for text, first in pairs {
    ["Too many connections (error 1040)"] = "\255\16\4Too many connections",
    ["not the greeting of MySQL 4.1"] = "\9old",
    ["over the limit of 65536 bytes"] = ("x"):rep(70000),
  } do
    fixture.fails(text, fixture.connect, { port = fixture.mock(function(put) put(first) end) })
  end
  fixture.fails("[Error: socket]", fixture.connect, { port = fixture.mock(function() end), connect_timeout = 20 })

  for text, reply in pairs {
    ['plugin "mysql_clear_password"'] = "\254mysql_clear_password\0",
    ['plugin "mysql_old_password"'] = "\254",
    ["challenge is too short"] = "\254caching_sha2_password\0",
    ["not a status"] = "\1\9",
  } do
    local answer
    fixture.fails(text, fixture.connect, { port = fixture.mock(function(put, get)
      put(fixture.greeting "caching_sha2_password")
      get()
      put(reply)
      answer = { get() }
    end) })
    check.eq(check.eventually(function() return answer end), { false }, "nothing more is sent")
  end

  for text, packets in pairs {
    ["asked for a local file"] = { "\251secrets.txt" },
    ["not a count of 1 to 65535 columns"] = { "\253\0\0\1" },
    ["not a column"] = { "\1", "\3def" },
    ["not the end of a list"] = { "\1", NUMBER, NUMBER },
    ["not a row of its columns"] = { "\1", NUMBER, EOF, "\0011\0012" },
    ["not a status"] = { "\0" },
    ["not an error"] = { "\255" },
  } do
    local db = fixture.connect { port = after_login(function(put) put(table.unpack(packets)) end) }
    fixture.fails(text, db.query, db, "select 1")
  end

  local db = fixture.connect { port = after_login(function(_, fd)
    require "skynet.socketdriver".nodelay(fd)
    for number, payload in ipairs { "\1", NUMBER, EOF, "\0017", "\251", "\2-8", EOF } do
      for byte in (string.pack("<I3B", #payload, number) .. payload):gmatch "." do
        socket.write(fd, byte)
        skynet.sleep(1)
      end
    end
  end) }
  check.eq(db:query "a byte at a time", { { n = 7 }, {}, { n = -8 } })
end)
