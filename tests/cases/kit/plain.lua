-- Runs one of this folder's cases on a stock interpreter: lua5.4 tests/cases/kit/plain.lua sandbox
local folder = arg[0]:match "^(.*)/" or "."
package.path = ("@/?.lua;@/../../conformance/lib/?.lua;@/../../../lualib/?.lua"):gsub("@", { ["@"] = folder })
package.path = ("%s;%s/%s?.lua"):format(package.path, folder, arg[1]:match "^.*/" or "")
package.cpath = ""

-- Only `check` may think that it is in a node.
package.loaded["skynet"], package.loaded["skynet.manager"] = { getenv = function() end }, {}
require("check").case = function(body)
  body()
  print "passed"
end
package.loaded["skynet"], package.loaded["skynet.manager"] = nil, nil

dofile(("%s/%s.lua"):format(folder, arg[1]))
