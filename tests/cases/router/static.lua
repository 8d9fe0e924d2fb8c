-- case: static files have types and tags, and no request reaches a file that is hidden, outside or too large
-- log: cannot serve [^\n]*large.bin: it is over the limit of 100 bytes
-- log: cannot serve [^\n]*absent/a: its folder cannot be opened
-- nolog: wait to be sent
local skynet = require "skynet"
local socket = require "skynet.socket"
local web = require "skyloom.web"
local check = require "check"
local client = require "client"

local scratch = skynet.getenv "scratch"

local function write(name, bytes)
  local file <close> = assert(io.open(scratch .. "/" .. name, "wb"))
  file:write(bytes)
end

local function slow_reader(app, port)
  local served, size = 0, 4 << 20
  write("site/huge.bin", ("x"):rep(size))
  app:get("/huge", function(request)
    if not request.query.prompt then served = served + 1 end
    return web.file(request, scratch .. "/site", "huge.bin")
  end)
  local id = socket.open("127.0.0.1", port)
  socket.pause(id)
  socket.write(id, ("GET /huge HTTP/1.1\r\n\r\n"):rep(16))
  -- Time enough for all 16, were nothing holding them back.
  for _ = 1, 20 do check.eq(client(port, "HEAD /huge?prompt=1"), 200) end
  check.ok(served < 10, served .. " answers are queued for a client that reads none")
  for _ = 1, 16 do
    check.ok(socket.readline(id, "\r\n\r\n"):find "^HTTP/1.1 200")
    check.eq(#socket.read(id, size), size)
  end
end

check.case(function()
  assert(os.execute(([[cd '%s' && mkdir -p site/docs site/empty site/.git site-private && mkfifo site/pipe &&
    ln -s site current && ln -s ../secret site/out && ln -s ../site-private site/sibling && ln -s .env site/alias &&
    ln -s docs/index.html site/inside.txt]]):format(scratch)))
  for _, name in ipairs { "secret", "site-private/key", "site/.env", "site/.git/config" } do write(name, "private") end
  write("site/index.html", "home")
  write("site/docs/index.html", "docs")
  write("site/a b+安.WASM", "\0asm")
  write("site/full.bin", ("x"):rep(100))
  write("site/large.bin", ("x"):rep(101))

  local app = web.router()
  app:static("/", scratch .. "/current", { max_bytes = 100 })
  app:static("/assets/", scratch .. "/site/docs", { max_age_s = 60 })
  app:static("/absent", scratch .. "/absent")
  app:get("/download", function(request) return web.file(request, scratch .. "/site", request.query.name) end)
  local port = app:listen "127.0.0.1:0"
  local function serves(path, content, kind)
    local status, body, header = client(port, "GET " .. path)
    check.eq({ status, body, header["content-type"] }, { 200, content, kind }, path)
    return header
  end

  local HTML = "text/html; charset=utf-8"
  local home = serves("/?v=1", "home", HTML)
  serves("/docs/", "docs", HTML)
  serves("/a%20b+%E5%AE%89.WASM", "\0asm", "application/wasm")
  serves("/full.bin", ("x"):rep(100), "application/octet-stream")
  serves("/inside.txt", "docs", "text/plain; charset=utf-8")
  serves("/download?name=docs/index.html", "docs", HTML)
  check.eq({ home["cache-control"], serves("/assets/", "docs", HTML)["cache-control"] }, { "no-cache", "max-age=60" })
  for path, location in pairs { ["/docs?v=1"] = "./docs/?v=1", ["/assets"] = "./assets/" } do
    local status, _, header = client(port, "GET " .. path)
    check.eq({ status, header.location }, { 301, location })
  end

  local status, body, header = client(port, "HEAD /")
  check.eq({ status, body, header["content-length"], header.etag }, { 200, "", "4", home.etag })
  for _, known in ipairs { home.etag, '"other", W/' .. home.etag, "*" } do
    status, body, header = client(port, "GET /", "if-none-match: " .. known)
    check.eq({ status, body, header.etag }, { 304, "", home.etag })
  end
  check.eventually(function()
    write("site/index.html", "HOME")
    return select(2, client(port, "GET /", "if-none-match: " .. home.etag)) == "HOME"
  end, "a change of the same size is served")

  for _, name in ipairs {
    "../secret", "%2e%2e/secret", "%2e%2e%2fsecret", "%252e%252e/secret", "docs/../../secret", "docs/../index.html",
    "..%5csecret", scratch .. "/secret", "%2f" .. scratch .. "/secret", "out", "sibling/key", "sibling", ".env",
    "%2eenv", ".git/config", "alias", "pipe", "empty/", "index.html/", "index.html/x", "/docs", ("x"):rep(300),
    ("docs/"):rep(1000),
  } do
    check.eq(client(port, "GET /" .. name), 404, name)
    check.eq(client(port, "GET /download?name=" .. name), 404, name)
  end
  check.eq({ (client(port, "GET /index.html%00")), (client(port, "GET /download?name=index.html%00")) }, { 400, 404 })
  check.eq({ (client(port, "POST /index.html")), (client(port, "POST /nothing")) }, { 405, 404 })
  check.eq({ (client(port, "GET /large.bin")), (client(port, "GET /absent/a")) }, { 500, 500 })
  slow_reader(app, port)
end)
