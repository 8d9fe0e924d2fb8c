-- case: https and wss work between Skynet's client and server with a self-signed certificate
-- needs: openssl
-- config: enablessl = true
local socket = require "skynet.socket"
local httpc = require "http.httpc"
local httpd = require "http.httpd"
local tls = require "http.tlshelper"
local websocket = require "http.websocket"
local check = require "check"
local web = require "web"

check.case(function()
  local context = tls.newctx()
  check.fails(context.set_cert, context, "absent.pem", "absent.pem")
  context:set_cert(web.certificate())
  local host = web.listen(function(fd)
    socket.start(fd)
    local link = tls.newtls("server", context)
    if pcall(tls.init_responsefunc(fd, link)) then
      local _, path, _, _, body = httpd.read_request(tls.readfunc(fd, link))
      httpd.write_response(tls.writefunc(fd, link), 200, path .. body)
    end
    socket.close(fd)
    tls.closefunc(link)()
  end)
  for i = 1, 10 do -- the request often arrives with the end of the handshake
    check.eq({ httpc.get("https://" .. host, "/" .. i) }, { 200, "/" .. i })
  end
  local big = ("0123456789"):rep(30000)
  check.eq({ httpc.request("POST", "https://" .. host, "/", nil, nil, big) }, { 200, "/" .. big })
  check.eq(web.attempt("plain text to the TLS port", httpc.get, host, "/"), false)
  check.eq(httpc.get("https://" .. host, "/"), 200)

  local id = websocket.connect("wss://" .. web.listen(function(fd)
    websocket.accept(fd, { message = websocket.write }, "wss")
  end))
  for _, text in ipairs { "secret", big:sub(1, 100000) } do
    websocket.write(id, text)
    check.eq(websocket.read(id), text)
  end
  websocket.close(id)
  check.eventually(function() return web.connections() == 0 end, "all released")
end)
