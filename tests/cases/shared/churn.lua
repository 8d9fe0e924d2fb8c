-- case: readers that loop, wait, keep weak references, are killed and exit see whole versions while reloads go on
-- nolog: error|stack traceback
-- config: endless_warn_ms = 5000 * slowdown
-- timeout: 60
local skynet = require "skynet"
local check = require "check"
local sharedata = require "skynet.sharedata"
local sharetable = require "skynet.sharetable"

local ROWS, READERS, RELOADS = 40, 6, 120
local SOURCE = [[
  local version, count, with_code = ...
  local rows, by_name = {}, {}
  for id = 1, count do
    local name = ("row %d of %d"):format(id, version) .. (id % 4 == 0 and ("."):rep(60) or "")
    rows[id] = { id = id, version = version, name = name, ["only" .. version] = { id } }
    by_name[name] = rows[id]
  end
  return { rows = rows, by_name = by_name, class = { __index = rows[1], __mode = version % 2 == 0 and "k" or "v" },
    adder = with_code and function(a) return function(b) return a + b end end }
]]

local function verify(row)
  local name = ("row %d of %d"):format(row.id, row.version)
  check.eq({ row.name:sub(1, #name), row["only" .. row.version][1] }, { name, row.id })
end

local function read(seed)
  math.randomseed(seed)
  collectgarbage(seed % 2 == 0 and "generational" or "incremental")
  local t, view = sharetable.query "t", sharedata.query "d"
  local ids, copies = setmetatable({}, { __mode = "k" }), setmetatable({}, { __mode = "v" })
  local names, adders, objects = {}, {}, {}
  local function pick() return t.rows[math.random(ROWS)] end
  local function keep(list, value) list[math.random(8)] = value end
  local function walker(subject, visit)
    return coroutine.wrap(function()
      while true do
        for key, value in pairs(subject()) do coroutine.yield(visit(key, value)) end
        coroutine.yield()
      end
    end)
  end
  local steps = {
    function() sharetable.update "t" end,
    function() t = sharetable.query "t" end,
    function() sharedata.flush() end,
    function() collectgarbage("step", math.random(0, 4)) end,
    function() local row = pick(); ids[row], copies[row.name] = row.id, { row } end,
    function() keep(names, { pick().name:gmatch "%d+", pick().name }) end,
    function() keep(adders, t.adder(1)) end,
    function() keep(objects, setmetatable({ [pick()] = {} }, t.class)) end,
    function() setmetatable({ pick() }, { __gc = function(self) verify(self[1]) end }) end,
    function() coroutine.wrap(function(...) coroutine.yield(...) end)(pick()) end,
    function() coroutine.resume(coroutine.create(function(row) row.id = 0 end), pick()) end,
    function() skynet.fork(function(row) skynet.yield(); verify(row) end, pick()) end,
    walker(function() return t.rows end, function(_, row) verify(row) end),
    walker(function() return view.rows end, function(_, row) verify(row) end),
    function()
      for row, id in pairs(ids) do
        check.eq(row.id, id)
        if math.random(20) == 1 then sharetable.update "t" end
      end
      for name, copy in pairs(copies) do check.eq(tonumber(name:match "%d+"), copy[1].id) end
      for _, pair in pairs(names) do check.ok(tonumber(pair[1]() or 0) and pair[2]:find "^row %d+ of %d+%.*$") end
      for _, add in pairs(adders) do check.eq(add(2), 3) end
      for _, object in pairs(objects) do verify(object) end
    end,
  }
  return function()
    for _ = 1, 40 do steps[math.random(#steps)]() end
    return pick()
  end
end

local role, seed, parent = ...
if role == "reader" then
  local work, last = nil, setmetatable({}, { __gc = function(self)
    sharetable.update "t"
    verify(self.row)
    skynet.send(tonumber(parent), "lua")
  end })
  return check.serve {
    work = function()
      work = work or read(tonumber(seed))
      last.row = work()
    end,
    exit = function() skynet.fork(skynet.exit) end,
  }
end

check.case(function()
  local readers, ended, finalized = {}, 0, 0
  skynet.dispatch("lua", function() finalized = finalized + 1 end)
  local function reload(version)
    sharetable.loadstring("t", SOURCE, version, ROWS, true)
    sharedata.update("d", SOURCE, version, ROWS)
  end
  reload(0)
  for version = 1, RELOADS do
    local round = skynet.request()
    for i = 1, READERS do
      readers[i] = readers[i] or check.spawn("reader", version * READERS + i + version // 7, skynet.self())
      round:add { readers[i], "lua", "work" }
    end
    local reloaded
    skynet.fork(function() reloaded = pcall(reload, version) end)
    for _, reply in round:select() do check.ok(reply, "a reader failed") end
    check.eventually(function() return reloaded end, "the reload", 30)
    if version % 5 == 0 then
      local i = version // 5 % READERS + 1
      if version % 2 == 0 then skynet.kill(readers[i]) else skynet.call(readers[i], "lua", "exit") end
      readers[i], ended = nil, ended + 1
    end
  end
  check.eventually(function() return finalized == ended end, "every last finalizer has read its row", 30)
end)
