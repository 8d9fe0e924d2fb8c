-- case: httpd serves curl: a form, an upload in chunks, a body announced by Expect, HTTP/1.0 and a reused connection
-- needs: curl
local skynet = require "skynet"
local socket = require "skynet.socket"
local httpd = require "http.httpd"
local sockethelper = require "http.sockethelper"
local check = require "check"
local web = require "web"

check.case(function()
  local connections = 0
  local host = web.listen(function(fd)
    connections = connections + 1
    socket.start(fd)
    repeat
      local code, path, method, header, body = httpd.read_request(sockethelper.readfunc(fd), 1 << 20)
      local text = code == 200 and ("%s %s %d %s;"):format(method, path, #body, header.cookie and #header.cookie)
    until not (code and httpd.write_response(sockethelper.writefunc(fd), code, text or "") and text)
    socket.close(fd)
  end)
  local dir = skynet.getenv "scratch"
  local file = assert(io.open(dir .. "/upload", "w"))
  file:write(("x"):rep(300000))
  file:close()
  local function curl(arguments)
    os.remove(dir .. "/done")
    os.execute(("cd '%s'; (curl -q -s --noproxy '*' -m 5 %s >out; mv out done) &")
      :format(dir, arguments:gsub("URL", "http://" .. host)))
    local done <close> = check.eventually(function() return io.open(dir .. "/done") end, arguments)
    return done:read "a"
  end
  check.eq(curl "URL/a URL/b", "GET /a 0 nil;GET /b 0 nil;")
  check.eq(connections, 1)
  check.eq(curl "-0 -d a=1 URL/", "POST / 3 nil;")
  check.eq(curl "--http2 -X PATCH URL/", "PATCH / 0 nil;")
  check.eq(curl "-H 'Expect:' -T - URL/up <upload", "PUT /up 300000 nil;")
  check.eq(curl "-H 'Expect: 100-continue' --expect100-timeout 0.1 --data-binary @upload URL/", "POST / 300000 nil;")
  check.eq(curl("-H 'Cookie: " .. ("c"):rep(7000) .. "' URL/"), "GET / 0 7000;")
end)
