-- case: httpd.serve answers curl over TLS 1.2 and 1.3, on one connection, with 100 Continue, and with chosen ciphers
-- config: lua_path = lua_path .. ";" .. casedir .. "/../../conformance/web/?.lua"
-- needs: curl
-- needs: openssl
-- timeout: 60
local httpd = require "http.httpd"
local tls = require "http.tlshelper"
local check = require "check"
local web = require "web"

local function curl(address, arguments)
  os.remove "done"
  os.execute(("(curl -q -s --noproxy '*' -m 10 --cacert server-cert.pem %s >out; mv out done) &")
    :format((arguments:gsub("URL", "https://" .. address))))
  local done <close> = check.eventually(function() return io.open "done" end, arguments, 15)
  return done:read "a"
end

check.case(function()
  local context, connections = tls.newctx(), 0
  context:set_cert(web.certificate())
  local function server(option)
    return web.listen(function(fd)
      connections = connections + 1
      httpd.serve(fd, function(url, method, _, body) return 200, method .. url .. body end, { tls = option })
    end)
  end
  local address, upload = server(true), ("0123456789"):rep(50000)
  assert(io.open("upload", "w")):write(upload):close()

  check.eq({ curl(address, "--tlsv1.3 URL/a URL/b"), connections }, { "GET/aGET/b", 1 })
  check.eq(curl(address, "--tls-max 1.2 -d a=1 URL/"), "POST/a=1")
  check.eq(curl(address, "-H 'Expect:' -T - URL/up <upload"), "PUT/up" .. upload)
  check.eq(curl(address, "-H 'Expect: 100-continue' --expect100-timeout 99 -d @upload URL/"), "POST/" .. upload)

  context:set_ciphers "ECDHE-ECDSA-AES256-GCM-SHA384:!aNULL"
  address = server(context)
  check.eq(curl(address, "--tls-max 1.2 --ciphers ECDHE-ECDSA-AES256-GCM-SHA384 URL/"), "GET/")
  check.eq(curl(address, "--tls-max 1.2 --ciphers ECDHE-ECDSA-AES128-GCM-SHA256 URL/"), "")
  check.eventually(function() return web.connections() == 0 end, "all released")
end)
