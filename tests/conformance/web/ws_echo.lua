-- case: the WebSocket client and server exchange text, binary and pings, and either side can close
local websocket = require "http.websocket"
local check = require "check"
local web = require "web"

check.case(function()
  local log, server_id, finished = {}, nil, 0
  local function note(name) return function(_, ...) log[#log + 1] = { name, ... } end end
  local handle = {
    connect = note "connect", ping = note "ping", pong = note "pong", close = note "close", error = note "error",
    handshake = function(id, header, path)
      server_id = id
      log[#log + 1] = {
        "handshake", path, header["x-token"], websocket.real_ip(id), websocket.addrinfo(id):match "^[%d.]+",
      }
    end,
    message = function(id, data, kind)
      if data == "quit" then return websocket.close(id, 4001, "kicked") end
      if data == "ping me" then websocket.ping(id) end
      websocket.write(id, kind .. ":" .. data, kind)
    end,
  }
  local address = "ws://" .. web.listen(function(fd, from)
    if websocket.accept(fd, handle, "ws", from) then finished = finished + 1 end
  end)
  local id = websocket.connect(address .. "/room?n=1", { ["X-Token"] = "t", ["X-Real-IP"] = "127.0.0.8" })
  local function echo(...) websocket.write(id, ...); return websocket.read(id) end
  check.eq(echo "hi", "text:hi")
  check.eq(echo("", "binary"), "binary:")
  check.eq(echo("\0\255masked", "binary", 0x01020304), "binary:\0\255masked")
  check.eq(echo(("x"):rep(200000)), "text:" .. ("x"):rep(200000))
  websocket.ping(id)
  check.eq(echo "ping me", "text:ping me", "read answers pings and skips pongs")
  websocket.close(id, 1000, "done")
  check.eventually(function() return finished == 1 end, "accept returns")
  check.eq({ table.unpack(log, 1, 4) },
    { { "connect" }, { "handshake", "/room?n=1", "t", "127.0.0.8", "127.0.0.1" }, { "ping" }, { "pong" } })
  check.eq({ #log, log[5] }, { 5, { "close", 1000, "done" } })
  check.eq({ websocket.is_close(id), websocket.is_close(server_id) }, { true, true })
  check.fails(websocket.write, id, "late")

  log = {}
  id = websocket.connect(address)
  check.eq({ echo "quit" }, { false, string.pack(">I2", 4001) .. "kicked" })
  check.eventually(function() return finished == 2 end, "accept returns")
  check.eq({ log[2][2], log[3], #log }, { "/", { "close" }, 3 })
  check.eventually(function() return web.connections() == 0 end, "all released")
end)
