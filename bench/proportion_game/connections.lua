-- Workloads whose input comes from a peer, which is in the same node. A size is in bytes.
local skynet = require "skynet"
local httpd = require "http.httpd"
local socket = require "skynet.socket"
local web = require "web"
local wire = require "wire"

local KIB <const>, MIB <const> = 1 << 10, 1 << 20
local CHUNKED <const> = "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"

local function letters(size) return ("x"):rep(size) end

-- A socket would join the bytes, so these go straight to the parser.
local function requests(step, make)
  return function(size)
    local text = make(size)
    return function() assert(httpd.read_request(web.reader(text, step), 1 << 30) == 200) end
  end
end

local function decodes(module, step, make)
  return function(size)
    local codec, text = require(module), make(size)
    return function()
      local decoder, whole = codec.decoder(size), nil
      for at = 1, #text, step do whole = codec.decode(decoder, text:sub(at, at + step - 1)) end
      assert(whole)
    end
  end
end

local function websocket(step, make) return decodes("skyloom.private.websocket.codec", step, make) end
local function redis(step, make) return decodes("skyloom.private.redis.codec", step, make) end
local function message(size) return web.frame(0x82, letters(size)) end
local function bulk(size) return ("$%d\r\n%s\r\n"):format(size, letters(size)) end

---Blocks until the socket has taken nearly all of `count` copies.
local function pour(fd, piece, count)
  local batch = math.max(1, MIB // #piece)
  for sent = 0, count - 1, batch do
    socket.write(fd, piece:rep(math.min(batch, count - sent)))
    while sent > 0 and wire.stat(fd).wbuffer > 8 * MIB do skynet.sleep(1) end
  end
end

local function mysql(row_bytes)
  return function(size)
    local fixture, rows = require "fixture", 256 * math.max(1, size // row_bytes // 256)
    local row = row_bytes < 256 and "\1x" or "\252" .. string.pack("<s2", letters(row_bytes))
    local cycle = require "past".join(256, function(n) return string.pack("<I3B", #row, n + 3 & 255) .. row end)
    local db = fixture.connect { port = fixture.mock(function(put, get, fd)
      require "skynet.socketdriver".nodelay(fd)
      put(fixture.greeting())
      for request in function() return get() or nil end do
        if request == "\3rows" then
          put("\1", fixture.column("v", 253), fixture.EOF)
          pour(fd, cycle, rows // 256)
        end
        put(request == "\3rows" and fixture.EOF or fixture.OK)
      end
    end) }
    return function() assert(#db:query "rows" == rows) end
  end
end

local function serve_here(handler)
  skynet.dispatch("lua", function(_, _, ...) skynet.retpack(handler(...)) end)
end

local function gateway(make)
  return function(size)
    local rig = require "rig"
    local bare, id = rig.login(rig.start { max_message_bytes = MIB, messages_per_s = 1000000 }, 1), 0
    local argument = make(size)
    return function()
      id = id + 1
      bare.line:send(('["call",%d,%d,"read","return 1",%s]'):format(id, id - 1, argument))
      bare:expect("reply", id, 1)
    end
  end
end

local function entity_state(fill)
  return function(size)
    local hero = require "rig".hero(1)
    hero:run(fill, size)
    return function() hero:earn(1) end
  end
end

local HERO <const> = 'entities = "hero"'

return {
  { "socket: a line", KIB, 255 * MIB, function(size)
    local near, far = wire.pair()
    require "skynet.socketdriver".nodelay(near)
    return function()
      skynet.fork(function()
        pour(near, "\r", size)
        socket.write(near, "\r\n")
      end)
      assert(#socket.readline(far, "\r\n") == size)
    end
  end },
  { "http head: byte by byte", 300, 32000,
    requests(1, function(size) return "GET /" .. letters(size) .. " HTTP/1.1\r\n\r\n" end) },
  { "http head: folded, byte by byte", 300, 32000, requests(1, function(size)
    return "GET / HTTP/1.1\r\nA: b\r\n" .. (" \n"):rep(size // 2) .. "\r\n"
  end) },
  { "http head: blank lines, byte by byte", 300, 32000, requests(1, function(size)
    return ("\n"):rep(size) .. "GET / HTTP/1.1\r\n\r\n"
  end) },
  { "http body: sized", KIB, 256 * MIB, requests(64 * KIB, function(size)
    return ("POST / HTTP/1.1\r\nContent-Length: %d\r\n\r\n"):format(size) .. letters(size)
  end) },
  { "http body: tiny chunks", KIB, 16 * MIB, requests(64 * KIB, function(size)
    return CHUNKED .. ("1\r\nx\r\n"):rep(size) .. "0\r\n\r\n"
  end) },
  { "http body: byte by byte", KIB, MIB, requests(1, function(size)
    return ("%s%x\r\n%s\r\n0\r\n\r\n"):format(CHUNKED, size, letters(size))
  end) },
  { "http query: one key again and again", 300, 32000, function(size)
    local query = ("a=1&"):rep(size // 4)
    return function() assert(require "http.url".parse_query(query).a) end
  end },
  { "websocket: one frame", KIB, 256 * MIB, websocket(64 * KIB, message) },
  { "websocket: byte by byte", KIB, 2 * MIB, websocket(1, message) },
  { "websocket: tiny fragments", KIB, 2 * MIB, websocket(64 * KIB, function(size)
    return web.frame(0x02, "x") .. web.frame(0, "x"):rep(size - 2) .. web.frame(0x80, "x")
  end) },
  { "redis: one string", KIB, 1000 * MIB, redis(64 * KIB, bulk) },
  { "redis: tiny items", KIB, 128 * MIB, redis(64 * KIB, function(size)
    return ("*%d\r\n"):format(size // 4) .. (":1\r\n"):rep(size // 4)
  end) },
  { "redis: deep, byte by byte", KIB, MIB, redis(1, function(size)
    return ("*%d\r\n"):format(size // 256) .. (("*1\r\n"):rep(63) .. ":1\r\n"):rep(size // 256)
  end) },
  { "redis: a status, byte by byte", 600, 65000, redis(1, function(size) return "+" .. letters(size) .. "\r\n" end) },
  { "mysql: long rows", MIB, 1000 * MIB, mysql(4 * KIB) },
  { "mysql: tiny rows", 6 * 256, 16 * MIB, mysql(6) },
  { "netpack: tiny packets", KIB, 16 * MIB, function(size)
    local gate, awaited, waiter = skynet.newservice "gate", 0, {}
    local port = math.tointeger(skynet.getenv "port")
    skynet.dispatch("lua", function(_, _, _, event, fd)
      if event == "open" then return skynet.call(gate, "lua", "accept", fd) end
      awaited = awaited - 1
      if awaited == 0 then skynet.wakeup(waiter) end
    end)
    skynet.call(gate, "lua", "open", { address = wire.HOST, port = port, watchdog = skynet.self() })
    local fd = wire.dial(port)
    return function()
      awaited = size // 8
      socket.write(fd, wire.frame "packet":rep(awaited))
      skynet.wait(waiter)
    end
  end },
  { "cluster: one message", KIB, 255 * MIB, config = "cluster_max_bytes = 256 << 20", function(size)
    local cluster, text = require "skynet.cluster", letters(size)
    cluster.reload { home = wire.HOST .. ":" .. skynet.getenv "port" }
    cluster.open "home"
    serve_here(string.len)
    cluster.call("home", skynet.self(), "")
    return function() assert(cluster.call("home", skynet.self(), text) == size) end
  end },
  { "entity state: one string", KIB, MIB - 64, config = HERO, entity_state "self.state.visits = { ('x'):rep(a) }" },
  { "entity state: tiny items", KIB, MIB - 64, config = HERO,
    entity_state "for i = 1, a // 2 do self.state.visits[i] = {} end" },
  { "entity state: keys", KIB, MIB - 64, config = HERO,
    entity_state "for i = 1, a // 9 do self.state.visits['k' .. i] = true end" },
  { "gateway: one string", KIB, MIB - 64, config = HERO,
    gateway(function(size) return '"' .. letters(size) .. '"' end) },
  { "gateway: tiny items", KIB, MIB - 64, config = HERO, gateway(function(size)
    return "[" .. ("[],"):rep(size // 3) .. "0]"
  end) },
}
