-- Keeps the services of `skynet.service`.
local skynet = require "skynet.manager"

local singletons = require("skyloom.private.singletons").new()

local commands = {}

---@param address integer?
---@param problem string?
---@return integer
local function or_raise(address, problem)
  return address or error(problem, 0)
end

---@param name string
---@param ... any the dumped function, then its arguments
function commands.launch(name, ...)
  local arguments = table.pack(...)
  return or_raise(singletons:get(name, function()
    local cell = assert(skynet.newservice("service_cell", name))
    local ok, problem = pcall(skynet.call, cell, "lua", table.unpack(arguments, 1, arguments.n))
    if ok then return cell end
    skynet.kill(cell)
    error(problem, 0)
  end))
end

---@param name string
function commands.query(name)
  return or_raise(singletons:get(name))
end

---@param name string
---@return boolean existed
function commands.close(name)
  local entry = singletons.entries[name]
  if not entry or not entry.launched then return false end
  local address = singletons:get(name)
  -- Somebody else may have closed it while it was still starting.
  if singletons.entries[name] ~= entry then return false end
  singletons.entries[name] = nil
  if address then skynet.kill(address) end
  return address ~= nil
end

require("skyloom.private.commands").serve(commands)
