-- The Lua face of the Rust service in native/dice.
local skynet = require "skynet.manager"

local service = assert(skynet.launch "dice", "the dice service did not start; run `cargo build --release` first")

local dice = {}

---Blocks.
---@param sides integer
---@return integer
function dice.roll(sides)
  return skynet.call(service, "lua", sides)
end

return dice
