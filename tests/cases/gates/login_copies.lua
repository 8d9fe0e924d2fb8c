-- case: a login server replaces a further copy that is killed, and its copies end with it
local skynet = require "skynet.manager"
local socket = require "skynet.socket"
local check = require "check"

if skynet.localname ".case_main" then
  return require "snax.loginserver" { host = "127.0.0.1", port = check.port(), instance = 1,
    auth_handler = error, login_handler = error }
end

local function find_copy()
  for text, words in pairs(skynet.call(".launcher", "lua", "LIST")) do
    local address = tonumber(text:sub(2), 16)
    if words == "snlua " .. SERVICE_NAME and address ~= skynet.self() then return address end
  end
end

local function is_challenged()
  local id = assert(socket.open("127.0.0.1", check.port()))
  local line = socket.readline(id)
  socket.close(id)
  return #line == 12
end

check.case(function()
  skynet.register ".case_main"
  check.spawn "first"
  check.eq(is_challenged(), true)
  local killed = assert(find_copy())
  skynet.kill(killed)
  check.eventually(is_challenged, "a new copy answers")
  local replacement = assert(find_copy())
  assert(replacement ~= killed)

  skynet.kill ".login"
  check.eventually(function() return not find_copy() end, "the copy ends")
end)
