-- Answering "lua" requests from a table of commands, as actors and the stock services do.
local skynet = require "skynet"

local context, retpack = skynet.context, skynet.retpack

local commands = {}

---A command's name may be a player's, and errors are logged.
---@param name any
---@return string
function commands.show(name)
  return (tostring(name):sub(1, 100):gsub("[^ -~]", "?"))
end

---Raises.
---@param name any
---@return any # never, so that it can stand behind an `or`
local function refuse(name)
  error(('unknown command "%s"'):format(commands.show(name)), 0)
end

---Does nothing if the request was sent, or its command has taken over the reply with `skynet.response`.
local function reply(...)
  local session = context()
  if session and session ~= 0 then retpack(...) end
end

commands.refuse, commands.reply = refuse, reply

---Starts a stock service. As in Skynet, a command in capitals may be asked for in either case.
---@param command table<string, function> may block; injected code knows the launcher's as `_P.lua.command`
---@param start? fun() may block
function commands.serve(command, start)
  skynet.dispatch("lua", function(_, _, name, ...)
    reply((command[name] or command[tostring(name):upper()] or refuse(name))(...))
  end)
  skynet.start(start or function() end)
end

return commands
