-- case: httpd.read_request parses a request however it is split, and answers bad ones with a status or nil
local httpd = require "http.httpd"
local check = require "check"
local web = require "web"

check.case(function()
  for _, step in ipairs { 1, 7, 9000 } do
    local function read(text, limit) return { httpd.read_request(web.reader(text, step), limit) } end
    check.eq(read "GET /a%20b?c=d HTTP/1.1\r\nHost: x\r\nX-Tag:1\r\nx-tag:  2\r\nEmpty:\r\nAt: 1:2\r\n\r\n",
      { 200, "/a%20b?c=d", "GET", { host = "x", ["x-tag"] = { "1", "2" }, empty = "", at = "1:2" }, "" })
    check.eq(read "OPTIONS * HTTP/1.0\r\n\r\n", { 200, "*", "OPTIONS", {}, "" })
    check.eq(read "GET / HTTP/1.1\r\nLong: one\r\n\ttwo\r\n\r\n"[4], { long = "onetwo" })
    local post = "POST / HTTP/1.1\r\nContent-Length: 6\r\n\r\na\0\r\n\r\nextra"
    check.eq(read(post, 6), { 200, "/", "POST", { ["content-length"] = "6" }, "a\0\r\n\r\n" })
    check.eq(read(post, 5), { 413 })
    local chunked = "PUT / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n" ..
      "3\r\nabc\r\nA\r\n0123456789\r\n0\r\nSum: 7\r\n\r\n"
    check.eq(read(chunked, 13), { 200, "/", "PUT", { ["transfer-encoding"] = "chunked", sum = "7" }, "abc0123456789" })
    check.eq(read(chunked, 12), { 413 })
    check.eq(read("GET / HTTP/1.1\r\nBig: " .. ("x"):rep(100000)), { 413 })
    check.eq(read "GET / HTTP/1.1\r\nno colon\r\n\r\n", { 400 })
    check.eq(read "POST / HTTP/1.1\r\nTransfer-Encoding: gzip\r\n\r\n", { 501 })
    check.eq(read "PRI * HTTP/2.0\r\n\r\n", { 505 })
    for _, broken in ipairs {
      "nonsense\r\n\r\n", "GET / HTTP/1.1\r\nHo", "POST / HTTP/1.1\r\nContent-Length: 9\r\n\r\nab",
    } do
      local result = read(broken)
      check.ok(result[1] == nil and result[2], "nil and an error for " .. broken)
    end
  end
end)
