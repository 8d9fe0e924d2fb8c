-- An HTTP/1.1 server: one request and one response at a time, or a whole connection with `serve`.
-- Both ways answer `Expect: 100-continue`.
local codec = require "skyloom.private.http.codec"
local fields = require "skyloom.private.http.fields"
local server = require "skyloom.private.http.server"
local settings = require "skyloom.private.http.settings"

local response, header_lines = codec.response, fields.lines
local read_request, write_chunked = server.read_request, server.write_chunked

---@alias http.Body string|(fun(): string?)|nil a function gives the pieces, and then nil

local httpd = {}

---Blocks for a request, and never raises. A refusal gives only its status: answer with it, and close.
---@param read http.Read
---@param limit? integer for the body; by default the config's `http_max_body`
---@return integer? status nil if the connection is lost, or does not speak HTTP
---@return any url or the error
---@return string? method
---@return http.Header? header with names in lower case
---@return string? body
function httpd.read_request(read, limit)
  local ok, status, url, method, header, body = pcall(read_request, read, limit or settings.max_body, true)
  if not ok then return nil, status end
  if status ~= 200 then return status end
  return status, url, method, header, body
end

---@param write http.Write
---@param status integer
---@param body http.Body
---@param header? http.Header
local function write_response(write, status, body, header)
  if type(body) == "function" then return write_chunked(write, status, header_lines(header), body) end
  write(response(status, header_lines(header), body))
end

---Never raises. It blocks only if `body` does.
---@param write http.Write
---@param status integer
---@param body http.Body
---@param header? http.Header
---@return boolean ok
---@return any error
function httpd.write_response(write, status, body, header)
  local ok, problem = pcall(write_response, write, status, body, header)
  if ok then return true end
  return false, problem
end

---@alias http.Handler fun(url: string, method: string, header: http.Header, body: string): integer, http.Body, table?

---@class http.ServeOptions
---@field limit? integer for a request's body; 1 MiB by default
---@field timeout? integer ticks for each request to arrive whole, the wait for it included; 60 s by default
---@field tls? http.TlsContext|boolean true for the config's `certfile` and `keyfile`

---Answers a connection's requests until it ends, and closes it. Blocks. A handler's error is logged, and gives 500.
---It handles keep-alive, pipelining, HEAD and HTTP/1.0.
---@param id integer a socket, started or not
---@param handler http.Handler gives the status, the body and the header; it may block
---@param options? http.ServeOptions
function httpd.serve(id, handler, options)
  server.serve(id, handler, options or {})
end

return httpd
