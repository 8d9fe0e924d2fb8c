-- case: a version that no service uses is freed, whether its readers are busy or idle
local skynet = require "skynet"
local check = require "check"
local datasheet = require "skynet.datasheet"
local builder = require "skynet.datasheet.builder"
local sharedata = require "skynet.sharedata"
local sharetable = require "skynet.sharetable"

if ... == "reader" then
  local held
  return check.serve {
    hold = function() held = sharetable.query "t" end,
    drop = function() held = nil end,
    read = function() return held.version end,
    view = function() return sharedata.query("d").version, datasheet.query("s").version end,
  }
end

-- Large versions are mappings of their own, which the system lists with whatever read-only neighbours they touch.
local function is_mapped(address)
  for line in io.lines "/proc/self/maps" do
    local first, last = line:match "^(%x+)-(%x+) r%-%-p"
    if first and tonumber(first, 16) <= address and address < tonumber(last, 16) then return true end
  end
  return false
end

-- A later version may be mapped where the first was freed.
local function has_version_1(address)
  local memory <close> = assert(io.open "/proc/self/mem")
  return is_mapped(address) and memory:seek("set", address) and memory:read(1) == "1"
end

local function data(version)
  return { version = version, filler = tostring(version):rep(1 << 20) }
end

local function middle(root)
  return tonumber(("%p"):format(root)) + (1 << 19)
end

check.case(function()
  local reader = check.spawn "reader"
  sharetable.loadtable("t", data(1))
  skynet.call(reader, "lua", "hold")
  local first = middle(sharetable.query "t")
  sharetable.loadtable("t", data(2))
  sharetable.update "t"
  sharedata.flush()
  skynet.call(reader, "debug", "GC")
  check.ok(has_version_1(first))
  check.eq(skynet.call(reader, "lua", "read"), 1)
  skynet.call(reader, "lua", "drop")
  sharetable.loadtable("t", data(3))
  check.eventually(function() return not has_version_1(first) end, "an idle service lets go")

  sharedata.new("d", data(1))
  builder.new("s", data(1))
  check.eq({ skynet.call(reader, "lua", "view") }, { 1, 1 })
  local client, frozen = require "skyloom.private.shared.client", require "skyloom.private.frozen"
  local viewed = middle(frozen.find(client.id("sharedata", "d")))
  local sheet = middle(frozen.find(client.id("datasheet", "s")))
  check.ok(has_version_1(viewed) and has_version_1(sheet))
  sharedata.update("d", data(2))
  builder.update("s", data(2))
  check.eventually(function() return not has_version_1(viewed) and not has_version_1(sheet) end, "views let go")
  check.eq({ skynet.call(reader, "lua", "view") }, { 2, 2 })
end)
