-- Schemas that one service saves and any other loads, in slots 0 to 15. Nothing here blocks.
local core = require "sproto.core"
local sproto = require "sproto"

local loader = {}

---Objects that were loaded from the slot earlier keep their schema.
---@param compiled string
---@param slot? integer by default 0
function loader.save(compiled, slot)
  core.saveproto(assert(core.newproto(compiled)), slot)
end

---Compiles a file of schema text, and saves that.
---@param path string
---@param slot? integer
function loader.register(path, slot)
  local file <close> = assert(io.open(path, "rb"))
  local text, problem = file:read "a"
  if not text then error(("%s: %s"):format(path, problem), 2) end
  loader.save(require("sprotoparser").parse(text, path), slot)
end

---Raises if the slot is empty.
---@param slot? integer
---@return sproto
function loader.load(slot)
  return sproto.sharenew(core.loadproto(slot))
end

return loader
