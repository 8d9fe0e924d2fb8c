-- The other nodes are whichever the case names in the key `test_peers`.
local skynet = require "skynet"

return { list = function()
  local names = {}
  for name in (skynet.getenv "test_peers" or ""):gmatch "%S+" do names[#names + 1] = name end
  return names
end }
