-- case: while a file is reloaded again and again, the closures and strings of its old versions go on working
-- variant: thread = 1
-- variant: thread = 8
local skynet = require "skynet"
local check = require "check"

local LONG = ("long text "):rep(10)

-- Each keeps a string in one way only, and gives a function that fetches it.
local HIDING_PLACES = {
  function(text) return function() return text end end,
  function(text) local list = { text }; return function() return list[1] end end,
  function(text)
    local set = setmetatable({ [text] = 1 }, { __gc = type })
    return function() return (next(set)) end
  end,
  function(text) return text:gmatch ".+" end,
  function(text)
    local resume = coroutine.wrap(function(own) coroutine.yield(); return own end)
    resume(text)
    return resume
  end,
}

if ... == "peer" then
  local kept, texts = {}, {}
  return check.serve {
    load = function(path, version, keeps)
      local make, text = dofile(path)
      kept[version] = keeps and coroutine.wrap(make()) or nil
      texts[version] = HIDING_PLACES[version % 8] and HIDING_PLACES[version % 8](text)
      if keeps then kept[version]() end
      if version % 16 == 0 then collectgarbage() end
    end,
    verify = function()
      local count = 0
      for version, text in pairs(texts) do assert(text() == LONG .. version) end
      for version, resume in pairs(kept) do count = count + 1; assert(resume() == version) end
      return count
    end,
  }
end

check.case(function()
  local path, peers = skynet.getenv "scratch" .. "/module.lua", { check.spawn "peer", check.spawn "peer" }
  for version = 1, 300 do
    local file = assert(io.open(path, "w"))
    local source = "return function() return function() coroutine.yield() return %d end end, %q"
    file:write(source:format(version, LONG .. version))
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
