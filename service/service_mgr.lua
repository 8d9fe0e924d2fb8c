-- `.service`, behind `skynet.uniqueservice` and `skynet.queryservice`.
local skynet = require "skynet.manager"
local Singletons = require "skyloom.private.singletons"

---The node's own services and the network-wide ones, by the prefix of their commands.
local scopes = { [""] = Singletons.new(), G = Singletons.new() }

local commands = {}

---Every snax service is a `snaxd`, so those are told apart by their first argument.
---@param name any
---@param snax_name any
---@return any
local function key_of(name, snax_name)
  return name == "snaxd" and type(snax_name) == "string" and "snaxd." .. snax_name or name
end

---Blocks.
---@param name string
---@return integer? address
local function launch(name, ...)
  if name == "snaxd" then return require("skynet.snax").rawnewservice(...) end
  return skynet.newservice(name, ...)
end

for prefix, singletons in pairs(scopes) do
  commands[prefix .. "LAUNCH"] = function(...)
    local words = table.pack(...)
    return singletons:get(key_of(...), function() return launch(table.unpack(words, 1, words.n)) end)
  end
  commands[prefix .. "QUERY"] = function(...)
    return singletons:get(key_of(...))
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
require("skyloom.private.commands").serve(commands)
