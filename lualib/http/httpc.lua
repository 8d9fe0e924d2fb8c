-- An HTTP/1.1 client. Every request blocks, and raises on failure; an error status is a result. Redirects are not
-- followed. Any certificate is accepted, unless the config has `tls_verify = true`.
local Link = require "skyloom.private.http.link"
local exchange = require "skyloom.private.http.exchange"
local fields = require "skyloom.private.http.fields"
local origin = require "skyloom.private.http.origin"
local pool = require "skyloom.private.http.pool"

---The methods that may be sent twice.
local IDEMPOTENT <const> = { GET = true, HEAD = true, PUT = true, DELETE = true, OPTIONS = true }

---@class http.httpc
---@field timeout? integer ticks allowed for connecting, and again for the response (a stream's head)
---@field stream_timeout? integer ticks allowed for each piece of a stream
---Ticks for which a connection is kept for another request. If a kept one closes before any response comes, a GET,
---HEAD, PUT, DELETE or OPTIONS is sent once more on a new one, and other methods raise.
---@field keepalive? integer
local httpc = {}

---@type fun(name: string): string?
local resolve

---Resolves names through `skynet.dns`, instead of the system.
---@param ip? string the name server
---@param port? integer
function httpc.dns(ip, port)
  local dns = require "skynet.dns"
  dns.server(ip, port)
  resolve = function(name)
    local address, problem = dns.resolve(name)
    return address or error(("cannot resolve %s: %s"):format(name, problem), 0)
  end
end

---A request's hold on its connection, which is closed unless it has been released.
---@class http.Lease
---@field server string
---@field link http.Link?
---@field persistent boolean
local Lease = {}
Lease.__index = Lease

---@param whole boolean whether the response was read to its end
function Lease:release(whole)
  local link = self.link
  self.link = nil
  if not link then return end
  if whole and self.persistent and httpc.keepalive then return pool.put(self.server, link, httpc.keepalive) end
  link:close()
end

function Lease:__close()
  self:release(false)
end

---@param link http.Link
---@param request string
---@return string response its first bytes
local function send(link, request)
  link:send(request) -- if this fails, the read gives the server's last answer, or finds the connection's end
  return link:read()
end

---Sends a request, and blocks for the head of its response.
---@param method string
---@param path string
---@param recvheader? http.Header
---@param header? http.Header
---@param body? string
---@return http.Response
---@return http.Read
function Lease:ask(method, path, recvheader, header, body)
  local server, prefix = origin.parse(self.server, "http")
  local request = exchange.compose(method, server.authority, prefix:gsub("/$", "") .. (path or ""), header, body)
  local link, input = pool.take(self.server), nil
  if link then
    self.link = link
    link:allow(httpc.timeout)
    local ok, result = pcall(send, link, request)
    -- A server may close an idle connection just as a request sets out.
    if not ok and not (IDEMPOTENT[method] and link.ended) then error(result, 0) end
    if ok then input = result else link:close() end
  end
  if not (link and input) then
    link = origin.dial(server, httpc.timeout, resolve and resolve(server.host))
    self.link = link
    input = send(link, request)
  end
  local read = link:reader()
  local response = exchange.head(read, method, input, recvheader)
  self.persistent = response.persistent and not fields.lists(fields.find(header, "connection"), "close")
  return response, read
end

---@param method string
---@param host string `[http[s]://]name[:port]`
---@param path string
---@param recvheader? http.Header is filled with the response's header
---@param header? http.Header gets a `Host` if it has none
---@param body? string
---@return integer status
---@return string body
function httpc.request(method, host, path, recvheader, header, body)
  local lease <close> = setmetatable({ server = host }, Lease)
  local response, read = lease:ask(method, path, recvheader, header, body)
  local content = exchange.body(read, response)
  lease:release(true)
  return response.status, content
end

---Gives the response once its head has come. Calling the stream gives the body's pieces.
---@param method string
---@param host string
---@param path string
---@param recvheader? http.Header
---@param header? http.Header
---@param body? string
---@return http.Stream
function httpc.request_stream(method, host, path, recvheader, header, body)
  local asking <close> = setmetatable({ server = host }, Lease)
  local response, read = asking:ask(method, path, recvheader, header, body)
  local link, ticks = Link.behind[read], httpc.stream_timeout
  local lease = setmetatable({ server = host, link = link, persistent = asking.persistent }, Lease)
  asking.link = nil
  return exchange.stream(read, response, function(whole) lease:release(whole) end, function() link:allow(ticks) end)
end

---@param host string
---@param path string
---@param ... any as for `request`
---@return integer status
---@return string body
function httpc.get(host, path, ...)
  return httpc.request("GET", host, path, ...)
end

---@param host string
---@param path string
---@param ... any as for `request`
---@return integer status
function httpc.head(host, path, ...)
  return (httpc.request("HEAD", host, path, ...))
end

---@param value any
---@return string
local function escape(value)
  return (tostring(value):gsub("[^A-Za-z0-9_]", function(byte) return ("%%%02X"):format(byte:byte()) end))
end

---@param host string
---@param path string
---@param form table<any, any>
---@param recvheader? http.Header
---@return integer status
---@return string body
function httpc.post(host, path, form, recvheader)
  local pairs_sent = {}
  for name, value in pairs(form) do pairs_sent[#pairs_sent + 1] = escape(name) .. "=" .. escape(value) end
  local header = { ["content-type"] = "application/x-www-form-urlencoded" }
  return httpc.request("POST", host, path, recvheader, header, table.concat(pairs_sent, "&"))
end

return httpc
