-- case: a WebSocket agrees a subprotocol, takes over a request, and tells its handler why it ended
-- config: lua_path = lua_path .. ";" .. casedir .. "/../../conformance/web/?.lua"
-- config: websocket_max_message = 1000
local skynet = require "skynet"
local socket = require "skynet.socket"
local httpd = require "http.httpd"
local sockethelper = require "http.sockethelper"
local websocket = require "http.websocket"
local check = require "check"
local web = require "web"

check.case(function()
  local ended, result, server_id
  local handler = {
    handshake = function(id) server_id = id end,
    message = function(id, data)
      if data == "raise" then error "bad move" end
      websocket.write(id, websocket.protocol(id) or "none")
    end,
    close = function() ended = "close" end,
    error = function(id, problem) ended = websocket.is_close(id) and tostring(problem) end,
  }
  local function server(options)
    return "ws://" .. web.listen(function(fd) result = { websocket.accept(fd, handler, "ws", nil, options) } end)
  end
  local function outcome()
    local ok, problem = table.unpack(check.eventually(function() return result end, "accept returns"))
    local told = ended
    ended, result = nil, nil
    return ok, told, problem
  end
  local function close_code(id) return (string.unpack(">I2", (select(2, websocket.read(id))))) end

  local address = server { protocols = { "v2", "v1" } }
  local id = websocket.connect(address, { ["Sec-WebSocket-Protocol"] = "v1, v2, chat" })
  websocket.write(id, ("x"):rep(1000))
  check.eq({ websocket.protocol(id), websocket.read(id) }, { "v2", "v2" })
  websocket.write(id, ("x"):rep(1001))
  check.eq(close_code(id), 1009)
  local ok, told = outcome()
  check.eq({ ok, told:match "[^\n]*" }, { false, "bad WebSocket frame: a message passes its limit" })

  check.ok(check.fails(websocket.connect, address, { ["Sec-WebSocket-Protocol"] = "chat" }):find "refused with 400")
  check.eq({ outcome() }, { true, "close" })

  id = websocket.connect(address)
  websocket.write(id, "raise")
  check.eq({ websocket.protocol(id), close_code(id) }, { nil, 1011 })
  check.ok(select(3, outcome()):find "bad move")

  id = websocket.connect(address)
  check.eventually(function() return not websocket.is_close(server_id) end)
  websocket.close(server_id, 4000, ("\u{e9}"):rep(100))
  check.eq({ websocket.read(id) }, { false, string.pack(">I2", 4000) .. ("\u{e9}"):rep(61) })
  check.eq({ outcome() }, { true, "close" }, "closed by another coroutine")

  id = websocket.connect(server { timeout = 10 })
  check.eq(select(2, pcall(websocket.read, id)), sockethelper.socket_error)
  check.ok(select(2, outcome()):find "Socket Error")

  id = websocket.connect("ws://" .. web.listen(function(fd)
    socket.start(fd)
    local _, url, method, header = httpd.read_request(sockethelper.readfunc(fd))
    websocket.accept(fd, handler, "ws", nil, { upgrade = { header = header, method = method, url = url } })
  end), nil, 50)
  skynet.sleep(60)
  skynet.fork(websocket.write, id, "hi")
  check.eq(websocket.read(id), "none", "the time limit of connect ends with the handshake")
  websocket.close(id)

  local wrong_key = "HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nSec-WebSocket-Accept: eA==\r\n\r\n"
  check.ok(check.fails(websocket.connect, "ws://" .. web.canned(wrong_key)):find "Accept is wrong")
  check.eventually(function() return web.connections() == 0 end, "all released")
end)
