-- `.service`, behind `skynet.uniqueservice` and `skynet.queryservice`.
local skynet = require "skynet.manager"
local Singletons = require "skyloom.private.singletons"

---The node's own services and the network-wide ones, by the prefix of their commands.
local scopes = { [""] = Singletons.new(), G = Singletons.new() }

local commands = {}

for prefix, singletons in pairs(scopes) do
  commands[prefix .. "LAUNCH"] = function(name, ...)
    local arguments = table.pack(...)
    return singletons:get(name, function() return skynet.newservice(name, table.unpack(arguments, 1, arguments.n)) end)
  end
  commands[prefix .. "QUERY"] = function(name)
    return singletons:get(name)
  end
end

---@return table<string, string> # each name's address or state; network-wide names start with "@"
function commands.LIST()
  local list = {}
  for prefix, singletons in pairs(scopes) do
    for name, entry in pairs(singletons.entries) do
      local state = ("%s, with %d waiting"):format(entry.launched and "starting" or "not launched", #entry.waiters)
      local key = prefix == "" and name or "@" .. name
      list[key] = entry.address and skynet.address(entry.address) or entry.problem or state
    end
  end
  return list
end

skynet.register ".service"
skynet.register "SERVICE"
require "skyloom.private.serve"(commands)
