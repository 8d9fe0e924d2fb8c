-- Runs first in every Lua service. It gets the launch words, finds the service's file, and runs that.
-- The config key `lualoader` replaces it.

---@type string[]
local words = {}
for word in string.gmatch(..., "%S+") do
  words[#words + 1] = word
end
local name = words[1]
local patterns, preload = tostring(LUA_SERVICE), LUA_PRELOAD
package.path, package.cpath = LUA_PATH, LUA_CPATH
LUA_SERVICE, LUA_PRELOAD, LUA_PATH, LUA_CPATH = nil, nil, nil, nil

---@param pattern string
---@return string
local function fill(pattern)
  return (pattern:gsub("?", function() return name end))
end

---@return function chunk
---@return string pattern the one that found it
local function find_service()
  local attempts = { ("no Lua service '%s' could be loaded:"):format(name) }
  for pattern in patterns:gmatch "[^;]+" do
    local chunk, problem = loadfile(fill(pattern))
    if chunk then return chunk, pattern end
    attempts[#attempts + 1] = problem
  end
  error(table.concat(attempts, "\n\t"), 0)
end

local service, pattern = find_service()
local folder, file = pattern:match "^(.*/)(.*)$"
SERVICE_NAME = name
if folder and not file:find("?", 1, true) then
  -- The service has a folder to itself, and its modules are there too.
  SERVICE_PATH = fill(folder)
  package.path = SERVICE_PATH .. "?.lua;" .. package.path
else
  SERVICE_PATH = folder
end

if preload then
  assert(loadfile(preload))(table.unpack(words))
end
_G.require = require("skynet.require").require
service(table.unpack(words, 2))
