-- A request as a route's handler sees it, and refusing one.
local json = require "skyloom.json"
local parse_query = require "http.url".parse_query

---@class skyloom.WebRequest
---@field method string
---@field url string as it came
---@field path string decoded
---@field params table<string, string> the parts of the path that the route names
---@field query table<string, string|string[]>
---@field header http.Header with names in lower case
---@field body string
---@field address string? "ip:port", under `listen`
local Request = {}
Request.__index = Request

local requests = {}

---The metatable of what `refuse` raises.
requests.Refusal = { __tostring = function(self) return ("HTTP %d: %s"):format(self.status, self.problem) end }

---Ends the request in hand, by raising. The client gets `{"problem": ...}`, and nothing is logged.
---@param status integer from 400 to 599
---@param problem string
---@param header? http.Header
function requests.refuse(status, problem, header)
  if math.type(status) ~= "integer" or status < 400 or status > 599 or type(problem) ~= "string" then
    error("web.refuse needs a status from 400 to 599, and a text", 2)
  end
  error(setmetatable({ status = status, problem = problem, header = header }, requests.Refusal))
end

---Gives the body's object or array. It refuses the request with 415 unless the type is `application/json`, which
---another site's form cannot send, and with 400 for a bad body.
---@return table
function Request:json()
  -- Another site's form cannot send this type.
  local kind = self.header["content-type"]
  if type(kind) ~= "string" or kind:match "^[^;%s]*":lower() ~= "application/json" then
    requests.refuse(415, "the content-type must be application/json")
  end
  local value, problem = json.decode(self.body)
  if type(value) ~= "table" then requests.refuse(400, problem or "the body must be a JSON object or array") end
  return value
end

---@param digits string
---@return string
local function unescape(digits)
  if #digits < 2 then requests.refuse(400, "the path has a % without two hexadecimal digits") end
  return string.char(tonumber(digits, 16))
end

---Refuses a path that is not text.
---@param url string
---@param method string
---@param header http.Header
---@param body string
---@param address string?
---@return skyloom.WebRequest
---@return string[] segments split before they are decoded, so that `%2F` stays inside one
function requests.parse(url, method, header, body, address)
  local path, query = url:match "^([^?]*)%??(.*)$"
  path = path:match "^https?://[^/]*(/.*)$" or path
  if path:sub(1, 1) ~= "/" then requests.refuse(400, "the path must start with /") end
  local segments = {}
  for segment in path:gmatch "/([^/]*)" do segments[#segments + 1] = segment:gsub("%%(%x?%x?)", unescape) end
  path = "/" .. table.concat(segments, "/")
  if not utf8.len(path) or path:find "%c" then
    requests.refuse(400, "the path must be UTF-8, with no control characters")
  end
  local request = {
    method = method, url = url, path = path, params = {}, query = parse_query(query), header = header, body = body,
    address = address,
  }
  return setmetatable(request, Request), segments
end

return requests
