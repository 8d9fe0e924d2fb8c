-- case: http.internal takes a request or a response step by step, and a query may repeat a key any number of times
-- config: lua_path = lua_path .. ";" .. casedir .. "/../../conformance/web/?.lua"
local internal = require "http.internal"
local url = require "http.url"
local check = require "check"
local web = require "web"

check.case(function()
  local read, lines = web.reader(" 1\r\nA: 2\r\n\r\n2\r\nhi\r\n0\r\nSum: 3\r\n\r\n", 5), {}
  local rest = internal.recvheader(read, lines, "PUT / HTTP/1.1\r\nA:")
  check.eq({ lines, rest }, { { "PUT / HTTP/1.1", "A: 1", "A: 2" }, "2\r\n" })
  local header = internal.parseheader(lines, 2, {})
  check.eq({ internal.recvchunkedbody(read, 2, header, rest) }, { "hi", { a = { "1", "2" }, sum = "3" } })
  check.eq(internal.parseheader({ "no colon" }, 1, {}), nil)
  check.eq(internal.recvheader(web.reader(("x"):rep(9000)), {}, ""), nil)

  local sent
  local function ask()
    local interface = {
      read = web.reader("HTTP/1.1 201 Created\r\nContent-Length: 9\r\n\r\nfour+five", 47),
      write = function(text) sent = text end,
    }
    return interface, internal.request(interface, "POST", "shop", "/buy", nil, nil, "gem")
  end
  check.eq(internal.response(ask()), "four+five")
  check.eq(sent, "POST /buy HTTP/1.1\r\nHost: shop\r\ncontent-length: 3\r\n\r\ngem")
  local stream = internal.response_stream(ask())
  check.ok(select(2, stream()) == stream)
  check.eq({ stream.status, stream(), stream() }, { 201, "+five" })

  local values = url.parse_query(("k=v&"):rep(100000) .. "k=last").k
  check.eq({ #values, values[100001] }, { 100001, "last" })
end)
