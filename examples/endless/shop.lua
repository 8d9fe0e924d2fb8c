-- A service with a bug: it has no coin worth 1, so some amounts never reach zero.
local skynet = require "skynet"

---@param amount integer
---@return integer coins
local function make_change(amount)
  local coins = 0
  while amount ~= 0 do
    amount, coins = amount - (amount >= 5 and 5 or 2), coins + 1
  end
  return coins
end

skynet.start(function()
  skynet.dispatch("lua", function(_, _, amount) skynet.retpack(make_change(amount)) end)
end)
