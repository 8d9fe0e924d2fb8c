-- case: while a file is reloaded again and again, the closures and strings of its old versions go on working
-- variant: thread = 1
-- variant: thread = 8
local skynet = require "skynet"
local check = require "check"

local LONG = ("long text "):rep(10)

if ... == "peer" then
  local kept, texts = {}, {}
  return check.serve {
    load = function(path, version, keeps)
      local make, text = dofile(path)
      texts[version], kept[version] = text, keeps and coroutine.wrap(make()) or nil
      if keeps then kept[version]() end
      if version % 16 == 0 then collectgarbage() end
    end,
    verify = function()
      local count = 0
      for version, text in pairs(texts) do assert(text == LONG .. version) end
      for version, resume in pairs(kept) do count = count + 1; assert(resume() == version) end
      return count
    end,
  }
end

check.case(function()
  local path, peers = skynet.getenv "scratch" .. "/module.lua", { check.spawn "peer", check.spawn "peer" }
  for version = 1, 300 do
    local file = assert(io.open(path, "w"))
    file:write(("return function() return function() coroutine.yield() return %d end end, %q"):format(version, LONG .. version))
    file:close()
    skynet.cache.clear()
    local requests = skynet.request()
    for index, peer in ipairs(peers) do requests { peer, "lua", "load", path, version, version % (10 * index) == 0 } end
    for _, reply in requests:select() do check.ok(reply) end
  end
  for _, peer in ipairs(peers) do skynet.call(peer, "debug", "GC") end
  skynet.kill(peers[1])
  check.eq(skynet.call(peers[2], "lua", "verify"), 15)
end)
