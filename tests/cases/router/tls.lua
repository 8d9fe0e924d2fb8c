-- case: a router's port serves HTTPS and secure WebSockets
-- config: lua_path = lua_path .. ";" .. casedir .. "/../../conformance/web/?.lua"
-- needs: openssl
local httpc = require "http.httpc"
local tls = require "http.tlshelper"
local websocket = require "http.websocket"
local app = require "skyloom.web".router()
local check = require "check"

app:get("/", function() return 200, "home" end)
app:websocket("/echo", function() return { message = websocket.write } end)

check.case(function()
  local context = tls.newctx()
  context:set_cert(require "web".certificate())
  local port = app:listen("127.0.0.1:0", { tls = context })
  check.eq({ httpc.get("https://127.0.0.1:" .. port, "/") }, { 200, "home" })
  local id = websocket.connect(("wss://127.0.0.1:%d/echo"):format(port))
  websocket.write(id, "hello")
  check.eq(websocket.read(id), "hello")
end)
