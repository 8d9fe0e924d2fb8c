-- A module, which any service can require.
local dice = {}

---@param sides integer
---@return integer
function dice.roll(sides)
  return math.random(sides)
end

return dice
