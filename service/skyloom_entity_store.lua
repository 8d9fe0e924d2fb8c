-- One connection to the entity store. It is a service of its own, so that a busy game cannot leave a lock held.
local prepare = require "skyloom.private.entity.store.schema"
local settings = require "skyloom.private.entity.settings"

local engine = require("skyloom.private.entity.store." .. (settings.sqlite and "sqlite" or "mysql"))
local commands = require "skyloom.private.entity.store.statements"(engine)

---Blocks.
---@param shapes table<string, string>
---@return string? id
---@return string? problem
function commands.prepare(shapes)
  local ok, result = pcall(prepare, engine, shapes)
  if ok then return result end
  return nil, result
end

require("skyloom.private.commands").serve(commands)
