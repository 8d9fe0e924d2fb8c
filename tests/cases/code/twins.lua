-- case: a string that a service made for itself equals the same text in code that is shared later
local skynet = require "skynet"
local check = require "check"

if ... == "peer" then
  local made, by_name = {}, {}
  return check.serve {
    make = function(prefix, count)
      for i = 1, count do made[i] = prefix .. i; by_name[made[i]] = i end
    end,
    compare = function(path)
      local constants, read, write, equals = dofile(path)
      for i, constant in ipairs(constants) do
        assert(constant == made[i] and rawequal(made[i], constant) and by_name[constant] == i, constant)
      end
      assert(read(by_name) == 1 and equals(made[1]) and not equals(made[2]))
      write(by_name)
      local fresh = write {}
      assert(by_name[made[1]] == "written" and fresh[made[1]] == "written" and next(fresh, made[1]) == nil)
      assert(load("local " .. made[1] .. " = 5 return " .. made[1])() == 5, "it is still a name, not a keyword")
      local keys = 0
      for _ in pairs(by_name) do keys = keys + 1 end
      collectgarbage()
      return keys
    end,
  }
end

check.case(function()
  -- Few and many, since the search for twins walks the shorter of two lists.
  for prefix, counts in pairs { few_ = { 2, 5000 }, many_ = { 3, 3 } } do
    local peers = { check.spawn "peer", check.spawn "peer" }
    for _, peer in ipairs(peers) do skynet.call(peer, "lua", "make", prefix, counts[2]) end
    local path = ("%s/%s.lua"):format(skynet.getenv "scratch", prefix)
    local file = assert(io.open(path, "w"))
    file:write "local _ = {"
    for i = 1, prefix == "many_" and 5000 or 0 do file:write(("'filler_%d',"):format(i)) end
    file:write "} return {"
    for i = 1, counts[1] do file:write(("'%s%d',"):format(prefix, i)) end
    local uses = "function(t) return t.@ end, function(t) t.@ = 'written' return t end, function(s) return s == '@' end"
    file:write("}, ", (uses:gsub("@", prefix .. 1)))
    file:close()
    for _, peer in ipairs(peers) do check.eq(skynet.call(peer, "lua", "compare", path), counts[2]) end
  end
end)
