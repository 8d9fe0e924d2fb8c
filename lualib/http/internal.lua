-- The steps of HTTP, for Skynet programs that take them one by one. New programs want `http.httpd` and `http.httpc`.
local codec = require "skyloom.private.http.codec"
local exchange = require "skyloom.private.http.exchange"
local fields = require "skyloom.private.http.fields"
local incoming = require "skyloom.private.http.incoming"
local settings = require "skyloom.private.http.settings"

local MAX_HEAD <const> = 8 << 10

---@alias http.Interface { read: http.Read, write: http.Write }

local internal = {}

---Blocks for the lines up to an empty one.
---@param read http.Read
---@param lines string[] gets them
---@param prefix? string what has been read so far
---@return string? rest what follows them; nil if they pass 8 KiB
function internal.recvheader(read, lines, prefix)
  local input, start = prefix or "", 1
  while true do
    local stop = input:find("\r\n", start, true)
    if (stop and stop + 1 or #input) > MAX_HEAD then return nil end
    if stop == start then return input:sub(stop + 2) end
    if stop then
      lines[#lines + 1], start = input:sub(start, stop - 1), stop + 2
    else
      input = input .. read()
    end
  end
end

---@param lines string[]
---@param from integer the first line that is a field
---@param header http.Header
---@return http.Header? header nil if a line is malformed
function internal.parseheader(lines, from, header)
  if from > #lines then return header end
  return codec.parse_fields(table.concat(lines, "\r\n", from) .. "\r\n\r\n", header) and header or nil
end

---Blocks.
---@param read http.Read
---@param limit integer?
---@param header http.Header gets the trailer's fields
---@param prefix? string what has been read so far
---@return string? body nil if it is malformed, or passes the limit
---@return http.Header? header
function internal.recvchunkedbody(read, limit, header, prefix)
  local body = incoming.body(read, "chunked", prefix or "", header, limit or settings.max_body)
  if body then return body, header end
end

---Sends a request, and blocks for the head of its response.
---@param interface http.Interface
---@param method string
---@param host string
---@param path string
---@param recvheader? http.Header
---@param header? http.Header
---@param body? string
---@return integer status
---@return string rest what came after the head
---@return http.Header header
function internal.request(interface, method, host, path, recvheader, header, body)
  interface.write(exchange.compose(method, host, path, header, body))
  local response = exchange.head(interface.read, method, "", recvheader)
  return response.status, response.rest, response.header
end

---Recovers a response from the results of `internal.request`.
---@param status integer
---@param rest string
---@param header http.Header
---@return http.Response
local function recover(status, rest, header)
  local framing = { ["content-length"] = header["content-length"], ["transfer-encoding"] = header["transfer-encoding"] }
  local response = exchange.head(error, "GET", codec.response(status, fields.lines(framing)), header)
  response.rest = rest
  return response
end

---Blocks for the body.
---@param interface http.Interface
---@param status integer
---@param rest string
---@param header http.Header
---@return string body
function internal.response(interface, status, rest, header)
  return exchange.body(interface.read, recover(status, rest, header))
end

---@param interface http.Interface
---@param status integer
---@param rest string
---@param header http.Header
---@return http.Stream
function internal.response_stream(interface, status, rest, header)
  return exchange.stream(interface.read, recover(status, rest, header), function() end)
end

return internal
