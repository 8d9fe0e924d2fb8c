-- A client's side of one request, over read and write functions. Everything here raises on failure.
local skynet = require "skynet"
local codec = require "skyloom.private.http.codec"
local fields = require "skyloom.private.http.fields"
local incoming = require "skyloom.private.http.incoming"
local settings = require "skyloom.private.http.settings"

local MAX_INTERIM_RESPONSES <const> = 16

---@class http.Response
---@field status integer
---@field header http.Header
---@field framing http.Framing
---@field rest string what came after the head
---@field persistent boolean whether the connection can carry another request

local exchange = {}

---@param cause string?
local function refuse(cause)
  error("bad HTTP response: " .. cause, 0)
end

---@param method string
---@param host string
---@param path string
---@param header? http.Header gets a `Host` if it has none
---@param body? string
---@return string request
function exchange.compose(method, host, path, header, body)
  header = header or {}
  if not fields.find(header, "host") then header.Host = host end
  local lines, content = fields.lines(header), tostring(body or "")
  local has_length = fields.find(header, "content-length") or fields.find(header, "transfer-encoding")
  if not has_length and (body or method ~= "GET" and method ~= "HEAD") then
    lines = codec.add_field(lines, "content-length", #content)
  end
  return codec.request(method, path or "/", lines, content)
end

---Blocks for the head of the final response.
---@param read http.Read
---@param method string
---@param input string what has been read so far
---@param into? http.Header a table to fill with the header
---@return http.Response
function exchange.head(read, method, input, into)
  for _ = 0, MAX_INTERIM_RESPONSES do
    local header, framing, rest, version, status = incoming.head(read, codec.parse_response, input)
    if not header then refuse(rest) end
    if status >= 200 or status == 101 then
      if method == "HEAD" or status == 101 or status == 204 or status == 304 then framing = 0 end
      local persistent = framing and version == 1 and status ~= 101 and not fields.lists(header.connection, "close")
      if into then
        for name, value in pairs(header) do into[name] = value end
      end
      return { status = status, header = into or header, framing = framing, rest = rest, persistent = persistent }
    end
    input = rest
  end
  return refuse "too many interim responses" --[[@as http.Response]]
end

---Blocks.
---@param read http.Read
---@param response http.Response
---@return string
function exchange.body(read, response)
  local body, _, cause = incoming.body(read, response.framing, response.rest, response.header, settings.max_body)
  return body or refuse(cause) --[[@as string]]
end

---@class http.Stream
---@field status integer
---@field header http.Header
---@field connected boolean false once the body has ended or failed, or the stream is closed
---@field package pieces http.Pieces
---@field package release fun(whole: boolean)
---@overload fun(): string?
local Stream = {}
Stream.__index = Stream

---@param self http.Stream
---@param whole boolean
local function finish(self, whole)
  if not self.connected then return end
  self.connected = false
  self.release(whole)
end

---Blocks.
function Stream:close()
  finish(self, false)
end
Stream.__close = Stream.close

---Blocks for the next piece of the body. The end, or a failure, closes the stream.
---@return string? piece nil after the last
---@return http.Stream? self
function Stream:padding()
  if not self.connected then return nil end
  local ok, piece, _, cause = pcall(self.pieces)
  if ok and piece then return piece, self end
  finish(self, ok and piece == nil)
  if not ok then error(piece, 0) end
  if cause then refuse(cause) end
end
Stream.__call = Stream.padding

---A finalizer cannot block.
function Stream:__gc()
  if self.connected then skynet.fork(self.close, self) end
end

---@param read http.Read
---@param response http.Response
---@param release fun(whole: boolean) runs once, when the connection is no longer needed
---@param before_piece? fun()
---@return http.Stream
function exchange.stream(read, response, release, before_piece)
  local pieces = incoming.pieces(read, response.framing, response.rest, response.header, settings.max_body)
  return setmetatable({
    status = response.status, header = response.header, connected = true, release = release,
    pieces = before_piece and function()
      before_piece()
      return pieces()
    end or pieces,
  }, Stream --[[@as metatable]]) --[[@as http.Stream]]
end

return exchange
