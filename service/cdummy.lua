-- `.cslave`, behind `skynet.harbor`. The kernel keeps the global names; this service keeps those who wait for one.
local skynet = require "skynet"
local host = require "skyloom.private.host"

---@type table<string, function[]>
local waiters = {}

local commands = {}

---@param name string
---@param address integer
function commands.REGISTER(name, address)
  local owner = host.global_name(name, address)
  for _, respond in ipairs(waiters[name] or {}) do respond(true, owner) end
  waiters[name] = nil
end

---@param name string
---@return integer? address
function commands.QUERYNAME(name)
  if name:sub(1, 1) == "." then return skynet.localname(name) end
  local owner = host.global_name(name)
  if owner then return owner end
  waiters[name] = waiters[name] or {}
  table.insert(waiters[name], skynet.response())
end

---@param id integer
---@return boolean
local function is_this_node(id)
  return id == skynet.harbor(skynet.self())
end

function commands.LINKMASTER()
  skynet.response()
end

---@param id integer
function commands.LINK(id)
  if is_this_node(id) then skynet.response() end
end

---@param id integer
function commands.CONNECT(id)
  if not is_this_node(id) then require "skyloom.private.not_offered" "harbor" end
end

require("skyloom.private.commands").serve(commands)
