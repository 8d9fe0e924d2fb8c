-- case: the database clients bound their logins, the members that they learn, their connections and their reloads
-- config: lua_path = lua_path .. ";" .. casedir .. "/../mysql/?.lua"
-- timeout: 60
local skynet = require "skynet"
local bson = require "bson"
local check = require "check"
local crypt = require "skynet.crypt"
local fixture = require "fixture"
local mongo = require "skynet.db.mongo"
local past = require "past"
local socket = require "skynet.socket"
local wire = require "wire"

local function der(tag, content) return string.char(tag) .. (#content < 128 and string.char(#content)
  or #content < 256 and string.pack("BB", 0x81, #content) or string.pack(">BI2", 0x82, #content)) .. content end

local function public_key(bits)
  local modulus = string.char((1 << bits % 8) - 1) .. ("\255"):rep(bits // 8)
  local algorithm = der(0x30, der(6, "\42\134\72\134\247\13\1\1\1") .. "\5\0")
  local key = der(0x30, algorithm .. der(3, "\0" .. der(0x30, der(2, modulus) .. der(2, "\1\0\1"))))
  local lines = crypt.base64encode(key):gsub(("."):rep(64), "%0\n"):gsub("\n$", "")
  return ("-----BEGIN PUBLIC KEY-----\n%s\n-----END PUBLIC KEY-----\n"):format(lines)
end

-- Logs in to a server that answers the client's packets with these, and then with OK.
local function log_in(...)
  local answers = { ... }
  fixture.connect { port = fixture.mock(function(put, get)
    put(fixture.greeting "caching_sha2_password")
    while get() do put(table.remove(answers, 1) or fixture.OK) end
  end) }
end

local function mongo_members()
  local greeted, hosts = {}, {}
  local function serve(fd, number)
    greeted[number] = true
    local size, id = string.unpack("<i4i4", socket.read(fd, 21))
    socket.read(fd, size - 21)
    local body = tostring(bson.encode { ok = 1, ismaster = false, hosts = hosts, primary = hosts[1] })
    socket.write(fd, string.pack("<i4i4i4i4I4B", 21 + #body, 0, id, 2013, 0, 0) .. body)
  end
  for index = 1, 60 do hosts[index] = "127.0.0.1:" .. wire.serve(function(fd) serve(fd, index) end) end
  past.refuses("no primary", mongo.client, { host = wire.HOST, port = wire.serve(function(fd) serve(fd, 0) end) })
  check.eq(#greeted, 50)
end

local function redis_pool()
  local closed = 0
  local pool = require("skyloom.private.redis.pool").new(2, function()
    return { close = function() closed = closed + 1 end }
  end)
  local _ <close> = pool:borrow { name = "busy" }
  for name = 1, 5 do local _ <close> = pool:borrow { name = name } end
  check.eq({ closed, pool.loans.busy.users }, { 4, 1 })
end

-- A cluster of one node, which sends every command on to itself.
local function redis_reloads()
  local reloads, port = 0, nil
  port = wire.serve(function(fd)
    for request in function() return socket.read(fd) or nil end do
      for command in request:gmatch "%*%d+\r\n%$%d+\r\n(%a+)" do
        local is_reload = command:upper() == "CLUSTER"
        reloads = reloads + (is_reload and 1 or 0)
        socket.write(fd, (is_reload and "*1\r\n*3\r\n:0\r\n:16383\r\n*2\r\n$9\r\n127.0.0.1\r\n:%d\r\n"
          or "-MOVED 1 127.0.0.1:%d\r\n"):format(port))
      end
    end
  end)
  local began = skynet.now()
  local db = require("skynet.db.redis.cluster").new { { host = wire.HOST, port = port } }
  repeat past.refuses("MOVED", db.get, db, "key") until reloads >= 4
  check.ok(skynet.now() - began >= 25 * (reloads - 2), "the reloads are 0.25 s apart")
end

check.case(function()
  local switch = "\254mysql_native_password\0" .. ("n"):rep(20) .. "\0"
  log_in(switch)
  past.refuses("mysql", log_in, switch, switch)
  for bits, is_taken in pairs { [1023] = false, [1024] = true, [8192] = true, [8193] = false } do
    local ok, problem = pcall(log_in, "\1\4", "\1" .. public_key(bits))
    check.eq(ok, is_taken, bits .. " bits: " .. tostring(problem))
    check.ok(ok or problem:find "RSA key", problem)
  end
  mongo_members()
  redis_pool()
  redis_reloads()
  local silent = { host = wire.HOST, port = wire.serve(socket.readall), auth = "word", connect_timeout = 10 }
  past.refuses("[Error: socket]", require("skynet.db.redis").connect, silent)
end)
