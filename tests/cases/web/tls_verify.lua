-- case: tls_verify admits only a certificate that a trusted authority gave to that host, for https and wss alike
-- config: lua_path = lua_path .. ";" .. casedir .. "/../../conformance/web/?.lua"
-- needs: openssl
-- variant: tls_verify = true tls_ca_file = "ca.pem"
-- variant: tls_verify = true
-- variant: tls_verify = false
local skynet = require "skynet"
local socket = require "skynet.socket"
local httpc = require "http.httpc"
local httpd = require "http.httpd"
local tls = require "http.tlshelper"
local websocket = require "http.websocket"
local check = require "check"
local web = require "web"

local function issue(name, arguments)
  check.ok(os.execute(("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 " ..
    "-subj /CN=%s -keyout %s.key -out %s.pem %s 2>openssl.log"):format(name, name, name, arguments)), "openssl")
end

---Serves one page, and WebSockets, on the same port.
local function server(name, authority, ip)
  issue(name, ("-CA %s.pem -CAkey %s.key -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:%s")
    :format(authority, authority, ip))
  local context = tls.newctx()
  check.ok(check.fails(context.set_cert, context, name .. ".pem", "ca.key"):find "does not belong")
  context:set_cert(name .. ".pem", name .. ".key")
  return web.listen(function(fd)
    socket.start(fd)
    local session = tls.newtls("server", context)
    if pcall(tls.init_responsefunc(fd, session)) then
      local _, url, method, header = httpd.read_request(tls.readfunc(fd, session))
      if header.upgrade then
        local options = { upgrade = { header = header, method = method, url = url } }
        websocket.accept(fd, { message = websocket.write }, "wss", nil, options)
      else
        tls.writefunc(fd, session) "HTTP/1.0 200 OK\r\n\r\npage"
      end
    end
    tls.closefunc(session)()
    socket.close(fd)
  end)
end

local function expect(address, refusal)
  if refusal then
    for _, problem in ipairs {
      check.fails(httpc.get, "https://" .. address, "/"), check.fails(websocket.connect, "wss://" .. address),
    } do
      check.ok(problem:find(refusal) or problem:find "this system has no usable certificate authority", problem)
    end
    return
  end
  check.eq({ httpc.get("https://" .. address, "/") }, { 200, "page" })
  local id = websocket.connect("wss://" .. address)
  websocket.write(id, "echo")
  check.eq(websocket.read(id), "echo")
  websocket.close(id)
end

check.case(function()
  issue("ca", "")
  issue("stranger", "")
  local verifies, trusts = skynet.getenv "tls_verify" == "true", skynet.getenv "tls_ca_file"
  local unknown = verifies and "UnknownIssuer"
  expect(server("good", "ca", "127.0.0.1"), not trusts and unknown)
  expect(server("elsewhere", "ca", "127.0.0.2"), trusts and "not valid for name" or unknown)
  expect(server("forged", "stranger", "127.0.0.1"), unknown)
  check.eventually(function() return web.connections() == 0 end, "all released")
end)
