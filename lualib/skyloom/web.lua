-- A router for the HTTP server, with JSON and static files. See docs/http.md.
local fields = require "skyloom.private.http.fields"
local json = require "skyloom.json"
local log = require "skyloom.log"
local options = require "skyloom.private.options"
local patterns = require "skyloom.private.web.patterns"
local requests = require "skyloom.private.web.request"
local static = require "skyloom.private.web.static"

local expect, refuse = options.expect, requests.refuse

local NOT_FOUND <const> = "there is nothing at this path"
---In place of a method, which has no spaces.
local WEBSOCKET <const> = "a WebSocket"
local WEBSOCKET_NUMBERS <const> = { timeout_ms = { 0, 0, options.A_DAY_MS } }

local web = { refuse = requests.refuse }

---Gives the status, the body and the header. It may block. A table as the body is sent as JSON; a string, or a function
---that gives pieces, as plain text unless the header has a `content-type`.
---@alias skyloom.WebHandler fun(request: skyloom.WebRequest): integer, (table|http.Body), http.Header?

---By itself it answers 400 for a path with a bad `%`, invalid UTF-8 or a control character; 404; 405, with `Allow`; and
---500 if a handler raises or gives what cannot be sent.
---@class skyloom.Router
---@field package routes { method: string, path: string, pattern: skyloom.PathPattern, handler: function }[]
---@field package folders { pattern: skyloom.PathPattern, folder: skyloom.Folder }[]
---@field package header http.Header
local Router = {}
Router.__index = Router

---@param into http.Header
---@param header http.Header?
---@return http.Header into
local function merge(into, header)
  for name, value in pairs(header or {}) do into[name:lower()] = value end
  return into
end

---@param given? { header: http.Header? } the header goes with every response
---@return skyloom.Router
function web.router(given)
  local header = options.read("web", given or {}, { header = "table" }, {}).header
  fields.lines(header)
  header = merge({ ["x-content-type-options"] = "nosniff" }, header)
  return setmetatable({ routes = {}, folders = {}, header = header }, Router)
end

---Answers with a file, or refuses the request with 404. Blocks.
---@param request skyloom.WebRequest
---@param folder string
---@param name string it may come from the client, since it cannot lead out of the folder
---@param given? skyloom.FileOptions
---@return integer status
---@return string? body
---@return http.Header? header
function web.file(request, folder, name, given)
  expect("web", type(name) == "string", "a file's name is a string, not %s", name)
  local status, body, header = static.answer(request, static.folder(folder, given), name)
  if not status then refuse(404, NOT_FOUND) end
  return status --[[@as integer]], body, header
end

---@param self skyloom.Router
---@param method string
---@param path string
---@param handler function
local function add(self, method, path, handler)
  local pattern = patterns.compile(path)
  expect("web", type(handler) == "function", "the handler of %s must be a function, not %s", path, handler)
  for _, route in ipairs(self.routes) do
    expect("web", route.method ~= method or route.path ~= path, "%s already has a route for %s", path, method)
  end
  table.insert(self.routes, { method = method, path = path, pattern = pattern, handler = handler })
end

---Adds a route. The first that matches a request answers it.
---@param method string such as "PUT"
---@param path string in which `:name` matches one part that is not empty, and a last `*name` the rest
---@param handler skyloom.WebHandler
function Router:route(method, path, handler)
  expect("web", type(method) == "string" and method:find "^%u+$", "a method is a word in capitals, not %s", method)
  add(self, method, path, handler)
end

---It answers HEAD too.
---@param path string
---@param handler skyloom.WebHandler
function Router:get(path, handler)
  add(self, "GET", path, handler)
end

---@param path string
---@param handler skyloom.WebHandler
function Router:post(path, handler)
  add(self, "POST", path, handler)
end

---@class skyloom.WebSocketOptions
---@field protocols? string[]
---@field timeout_ms? integer for which the client may be silent; by default, or with 0, there is no limit

---Adds a route for WebSockets, which only `listen` serves. A plain request for it gets 426.
---@param path string
---@param open fun(request: skyloom.WebRequest): websocket.Handler, skyloom.WebSocketOptions? may block, or refuse
function Router:websocket(path, open)
  add(self, WEBSOCKET, path, open)
end

---Serves a folder's files, at the paths under `prefix` that no route has. The type comes from the extension. A path
---that ends in `/` gives `index.html`, and a folder without the slash is redirected. The answer is 404 for a name with
---a part that starts with a dot, a link that leads out of the folder or to such a name, and anything but a plain file.
---A file past `max_bytes`, which may be up to 128 MiB, gives 500 and a line in the log, as does a missing `folder`.
---@param prefix string
---@param folder string
---@param given? skyloom.FileOptions
function Router:static(prefix, folder, given)
  patterns.compile(prefix)
  local pattern = patterns.compile(prefix:gsub("/$", "") .. "/*path")
  table.insert(self.folders, { pattern = pattern, folder = static.folder(folder, given) })
end

---@param self skyloom.Router
---@param method string
---@param request skyloom.WebRequest gets the route's parameters
---@param segments string[]
---@return function? handler
local function find(self, method, request, segments)
  for _, route in ipairs(self.routes) do
    local params = route.method == method and patterns.match(route.pattern, segments)
    if params then
      request.params = params
      return route.handler
    end
  end
end

---@param methods table<string, true>
local function refuse_method(methods)
  methods.HEAD = methods.HEAD or methods.GET
  local names = {}
  for name in pairs(methods) do names[#names + 1] = name end
  table.sort(names)
  refuse(405, "this path takes " .. table.concat(names, ", "), { allow = table.concat(names, ", ") })
end

---Blocks.
---@param self skyloom.Router
---@param request skyloom.WebRequest
---@param segments string[]
---@return any ... the status, the body and the header
local function dispatch(self, request, segments)
  local method = request.method
  local handler = find(self, method, request, segments) or method == "HEAD" and find(self, "GET", request, segments)
  if handler then return handler(request) end

  local methods = {}
  for _, route in ipairs(self.routes) do
    if patterns.match(route.pattern, segments) then methods[route.method] = true end
  end
  if methods[WEBSOCKET] then refuse(426, "this path takes WebSockets", { upgrade = "websocket" }) end
  if next(methods) then refuse_method(methods) end

  for _, mount in ipairs(self.folders) do
    local params = patterns.match(mount.pattern, segments)
    if params then
      local status, body, header = static.browse(request, mount.folder, params.path)
      if status and method ~= "GET" and method ~= "HEAD" then refuse_method { GET = true } end
      if status then return status, body, header end
    end
  end
  refuse(404, NOT_FOUND)
end

---Raises for what cannot be sent.
---@param self skyloom.Router
---@param status any
---@param body any
---@param own http.Header?
---@return integer status
---@return http.Body body
---@return http.Header header
local function compose(self, status, body, own)
  local is_status = math.type(status) == "integer" and status >= 200 and status <= 599
  expect("web", is_status, "a handler's first result is a status from 200 to 599, not %s", status)
  local header, kind = merge({}, self.header), type(body)
  if kind == "table" then
    header["content-type"], body = "application/json", json.encode(body)
  elseif body ~= nil then
    expect("web", kind == "string" or kind == "function", "a body is a string, a table or a function, not a %s", kind)
    header["content-type"] = "text/plain; charset=utf-8"
  end
  merge(header, own)
  -- The server frames the body, and a second opinion would put the client out of step.
  header["content-length"], header["transfer-encoding"] = nil, nil
  fields.lines(header)
  return status, body, header
end

---@param problem any
---@return any
local function trace(problem)
  return getmetatable(problem) == requests.Refusal and problem or debug.traceback(tostring(problem), 2)
end

---Gives what `work` does, or the response to its error. Blocks if `work` does.
---@param self skyloom.Router
---@param method string
---@param url string
---@param work function
---@return integer, any, any
local function guard(self, method, url, work)
  local ok, result, body, header = xpcall(work, trace)
  if not ok and getmetatable(result) == requests.Refusal then
    ok, result, body, header = xpcall(compose, trace, self, result.status, { problem = result.problem }, result.header)
  end
  if ok then return result, body, header end
  -- A query often holds a token.
  log.error("a web handler failed", { method = method, path = url:match "^[^?]*", error = result })
  return compose(self, 500, { problem = "the server failed; its log says why" })
end

---@return fun(url: string, method: string, header: http.Header, body: string, address: string?): integer, any, table
---handler for `httpd.serve`, or the `http` option of a gateway or of rooms; it blocks
function Router:handler()
  return function(url, method, header, body, address)
    return guard(self, method, url, function()
      return compose(self, dispatch(self, requests.parse(url, method, header, body, address)))
    end)
  end
end

---Serves on a port of its own, for as long as this service lives. Blocks until it accepts, and raises if it cannot.
---@param address string "host:port"; port 0 picks a free one
---@param given? skyloom.WebPortOptions
---@return integer port
function Router:listen(address, given)
  return require "skyloom.private.web.port"(address, given or {}, self:handler(), function(asked, peer, is_welcome)
    return guard(self, asked.method, asked.url, function()
      local request, segments = requests.parse(asked.url, asked.method, asked.header, "", peer)
      local open = find(self, WEBSOCKET, request, segments)
      if not open then return refuse(404, "there is no WebSocket at this path") end
      if not is_welcome then refuse(403, "the server's origins do not include this page's") end
      local handler, settings = open(request)
      expect("web", type(handler) == "table", "a WebSocket's route gives a table of callbacks, not %s", handler)
      return 101, handler, options.read("web", settings or {}, { protocols = "table" }, WEBSOCKET_NUMBERS)
    end)
  end)
end

return web
