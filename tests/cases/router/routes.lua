-- case: the router matches methods and paths, speaks JSON and WebSocket, and tells a client nothing of its errors
-- log: ERROR a web handler failed error="[^\n]*the password is hunter2\\nforged[^\n]*method="GET" path="/raise"
-- log: a handler's first result is a status
-- log: ERROR a WebSocket failed error="[^\n]*no such move[^\n]*path="/faulty"
-- nolog: \nforged|token
local socket = require "skynet.socket"
local websocket = require "http.websocket"
local json = require "skyloom.json"
local web = require "skyloom.web"
local check = require "check"
local client = require "client"

local JSON = "content-type: application/json; charset=utf-8"

local app = web.router { header = { ["X-Game"] = "caves" } }
app:get("/", function(request) return 200, request.address end)
app:get("/players/me", function() return 200, "you", { ["Content-Type"] = "text/html", ["Content-Length"] = 1 } end)
app:get("/players/:name", function(request) return 200, { request.params, request.query, request.path } end)
app:route("DELETE", "/players/:name", function() return 204 end)
app:get("/tree/*rest", function(request) return 200, request.params.rest end)
app:post("/echo", function(request) return 201, request:json() end)
app:get("/private", function() web.refuse(401, "log in first", { ["www-authenticate"] = "Bearer" }) end)
app:get("/large", function() return 200, ("x"):rep(16 << 20) end)
app:get("/raise", function() error "the password is hunter2\nforged" end)
app:get("/no_status", function() return { 1 } end)
app:get("/unencodable", function() return 200, { print } end)
app:get("/split", function() return 302, "", { location = "/\r\nset-cookie: a=1" } end)
app:websocket("/chat/:room", function(request)
  if request.params.room == "locked" then web.refuse(403, "locked") end
  return { message = function(id, text) websocket.write(id, request.params.room .. text) end }, { protocols = { "v2" } }
end)

local has_timed_out = false
app:websocket("/brief", function() return { error = function() has_timed_out = true end }, { timeout_ms = 20 } end)
app:websocket("/faulty", function() return { message = function() error "no such move" end } end)

local function websockets(port)
  local url = ("ws://127.0.0.1:%d"):format(port)
  local id = websocket.connect(url .. "/chat/inn", { Origin = "http://127.0.0.1", ["Sec-WebSocket-Protocol"] = "v2" })
  websocket.write(id, "!")
  check.eq({ websocket.read(id), websocket.protocol(id) }, { "inn!", "v2" })
  websocket.close(id)
  websocket.connect(url .. "/brief")
  check.eventually(function() return has_timed_out end, "a silent client is dropped")
  id = websocket.connect(url .. "/faulty?token=1")
  websocket.write(id, "!")
  pcall(websocket.read, id)
  check.ok(check.fails(websocket.connect, url .. "/chat/locked"):find "403")
  check.ok(check.fails(websocket.connect, url .. "/chat/inn", { Origin = "http://other.test" }):find "403")
  check.ok(check.fails(websocket.connect, url .. "/players/me"):find "404")
end

local function silence()
  local port = app:listen("127.0.0.1:0", { timeout_ms = 100 })
  local id = check.eventually(function()
    local is_in_time, opened = pcall(websocket.connect, ("ws://127.0.0.1:%d/chat/inn"):format(port))
    return is_in_time and opened
  end, "a handshake")
  for _ = 1, 2 do
    local idle = socket.open("127.0.0.1", port)
    check.eq(socket.read(idle), false)
    socket.close(idle)
  end
  websocket.write(id, "?")
  check.eq(websocket.read(id), "inn?", "a WebSocket may be silent for longer than a request may take")
  websocket.close(id)
end

local function limits()
  local port = app:listen("127.0.0.1:0", { max_connections = 1 })
  local first = socket.open("127.0.0.1", port)
  socket.write(first, "GET / HTTP/1.1\r\n\r\n")
  check.eq(socket.readline(first, "\r\n"), "HTTP/1.1 200 OK")
  local second = socket.open("127.0.0.1", port)
  socket.write(second, "GET / HTTP/1.1\r\n\r\n")
  check.eq(socket.read(second), false)
  socket.close(first)
  check.eventually(function() return pcall(client, port, "GET /") end, "the seat is free again")

  port = app:listen("127.0.0.1:0", { max_connections = 1 })
  first = socket.open("127.0.0.1", port)
  socket.write(first, "GET /large HTTP/1.1\r\n\r\n")
  check.eq(socket.readline(first, "\r\n"), "HTTP/1.1 200 OK")
  socket.shutdown(first)
  socket.close(first)
  check.eventually(function() return pcall(client, port, "GET /") end, "a download that is given up frees its seat")
end

check.case(function()
  local port = app:listen("127.0.0.1:0", { max_body_bytes = 100 })
  local function refused(status, cause, ...)
    local got, body, header = client(port, ...)
    check.eq({ got, header["content-type"], header["x-game"] }, { status, "application/json", "caves" }, (...))
    check.ok(json.decode(body).problem:find(cause, 1, true), body)
    return header, body
  end

  local status, body, header = client(port, "GET /")
  check.ok(status == 200 and body:find "^127%.0%.0%.1:%d+$", body)
  check.eq({ header["content-type"], header["x-content-type-options"] }, { "text/plain; charset=utf-8", "nosniff" })
  status, body, header = client(port, "HEAD /players/me")
  check.eq({ status, body, header["content-type"], header["content-length"] }, { 200, "", "text/html", "3" })
  check.eq(json.decode((select(2, client(port, "GET /players/a%2Fb+%E5%AE%89%2541?x=1+2&y=a&y=b")))),
    { { name = "a/b+安%41" }, { x = "1 2", y = { "a", "b" } }, "/players/a/b+安%41" })
  check.eq(select(2, client(port, "GET http://game.test/tree/a/b/")), "a/b/")
  check.eq(select(2, client(port, "GET /tree")), "")
  check.eq(client(port, "DELETE /players/ann"), 204)
  status, body = client(port, "POST /echo", JSON, "[9007199254740993,null,[],{}]")
  check.eq({ status, body }, { 201, "[9007199254740993,null,[],{}]" })

  for _, path in ipairs { "/nothing", "/players", "/players/", "/players/ann/", "//", "/Echo" } do
    refused(404, "nothing at this path", "GET " .. path)
  end
  check.eq(refused(405, "takes DELETE, GET, HEAD", "POST /players/ann").allow, "DELETE, GET, HEAD")
  check.eq(refused(405, "takes POST", "GET /echo").allow, "POST")
  check.eq(refused(401, "log in first", "GET /private")["www-authenticate"], "Bearer")
  refused(426, "takes WebSockets", "GET /chat/inn")
  refused(415, "application/json", "POST /echo", "content-type: text/plain", "{}")
  refused(400, "line 1 column 2", "POST /echo", JSON, "{]")
  refused(400, "object or array", "POST /echo", JSON, "null")
  refused(400, "two hexadecimal digits", "GET /players/a%4")
  refused(400, "UTF-8", "GET /players/%ff")
  refused(400, "control characters", "GET /players/a%0ab")
  refused(400, "start with /", "OPTIONS *")
  check.eq(client(port, "POST /echo", JSON, (" "):rep(101)), 413)
  for _, path in ipairs { "/raise?token=1", "/no_status", "/unencodable", "/split" } do
    header, body = refused(500, "", "GET " .. path)
    check.eq({ body, header.location }, { '{"problem":"the server failed; its log says why"}' })
  end
  websockets(port)
  silence()
  limits()

  local bad_paths = { x = "starts with /", ["/*a/b"] = "only the last", ["/:a/:a"] = "own name", ["/"] = "already" }
  for path, cause in pairs(bad_paths) do
    check.ok(check.fails(app.get, app, path, print):find(cause), path)
  end
  check.ok(check.fails(app.route, app, "get", "/x", print):find "in capitals")
  check.ok(check.fails(app.listen, app, "127.0.0.1:0", { origins = { "game.test" } }):find "scheme://host")
  check.ok(check.fails(app.listen, app, "127.0.0.1:" .. port):find "Listen error")
end)
