-- case: shared code loads from every form of file that Lua's own loadfile takes, and the libraries stay private
local skynet = require "skynet"
local check = require "check"

if ... == "peer" then
  return check.serve { has = function() return rawget(string, "added"), skynet.added, type(table.sort) end }
end

local function write(name, content)
  local path = skynet.getenv "scratch" .. "/" .. name
  local file <close> = assert(io.open(path, "wb"))
  file:write(content)
  return path
end

check.case(function()
  local bytecode = string.dump(function() return "dumped" end, true)
  check.eq(dofile(write("bom.lua", "\xef\xbb\xbfreturn 'bom'\r\n")), "bom")
  check.eq(dofile(write("script.lua", "#!/bin/lua\nreturn debug.getinfo(1, 'l').currentline")), 2)
  check.eq(dofile(write("script.luac", "#!/bin/lua\n" .. bytecode)), "dumped")
  check.eq(select("#", dofile(write("empty.lua", ""))), 0)
  check.ok(select(2, loadfile(write("code.luac", bytecode), "t")):find "binary chunk")
  check.ok(select(2, loadfile(write("cut.luac", bytecode:sub(1, 40)))):find "truncated")
  check.ok(select(2, loadfile(write("bad.lua", "\n\nreturn +"))):find "bad%.lua:3:")
  check.ok(select(2, loadfile "absent.lua"):find "cannot open absent.lua: No such file")
  check.eq(load(string.dump(loadfile(write("again.lua", "return 1 + ..."))))(2), 3)

  local stock_loadfile = loadfile
  rawset(_G, "loadfile", function(...) return skynet.cache.loadfile(...) end)
  skynet.cache.mode "OFF"
  check.eq(loadfile(write("saved.lua", "\xef\xbb\xbfreturn LEVEL"), "t", { LEVEL = 3 })(), 3, "uncached, and wrapped")
  check.ok(select(2, loadfile(write("bad.lua", "\n\nreturn +"))):find "bad%.lua:3:")
  check.ok(select(2, loadfile(write("code.luac", bytecode), "t")):find "binary chunk")
  rawset(_G, "loadfile", stock_loadfile)

  rawset(string, "added", 1)
  local sort = table.sort
  rawset(table, "sort", nil)
  skynet.added = 1
  check.eq({ skynet.call(check.spawn "peer", "lua", "has") }, { nil, nil, "function" })
  rawset(table, "sort", sort)
  check.eq(collectgarbage "incremental", "generational")
end)
