-- case: sources that block keep their own globals and modules while others are loaded
local skynet = require "skynet.manager"
local check = require "check"
local sharedata = require "skynet.sharedata"
local sharetable = require "skynet.sharetable"

local SOURCE <const> = [[
  local folder
  folder, Owner = ...
  package.path = folder .. "/?.lua;" .. package.path
  local before = require "skyline"
  require("skynet").call(".case", "lua", Owner)
  load "Loaded = Owner"()
  require "after"
  return { Before, After, Loaded, before == require "skyline" }
]]

check.case(function()
  local folder, paused, done = skynet.getenv "scratch", {}, {}
  local function write(name, text) assert(io.open(folder .. "/" .. name, "w")):write(text):close() end
  write("skyline.lua", "Before = Owner return {}")
  write("after.lua", "After = Owner")
  write("peek.lua", "return { tostring(Owner) }")
  skynet.register ".case"
  skynet.dispatch("lua", function(_, _, owner) paused[owner] = skynet.response() end)

  for _, owner in ipairs { "a", "b" } do
    skynet.fork(function() done[owner] = { pcall(sharetable.loadstring, owner, SOURCE, folder, owner) } end)
    check.eventually(function() return paused[owner] end)
  end
  sharedata.new("c", "return dofile(...)", folder .. "/peek.lua")
  check.eq(sharedata.deepcopy "c", { "nil" }, "another's global")
  for _, owner in ipairs { "a", "b" } do
    paused[owner](true)
    check.eq(check.eventually(function() return done[owner] end), { true })
    check.eq(sharetable.query(owner), { owner, owner, owner, true })
  end

  write("slow.lua", 'require("skynet").call(".case", "lua", "slow") return { 7 }')
  local source = "package.path = ... return (require 'slow')"
  for index = 1, 2 do
    skynet.fork(function() done[index] = { pcall(sharetable.loadstring, index, source, folder .. "/?.lua") } end)
  end
  check.eventually(function() return paused.slow end)(true)
  check.eventually(function() return done[1] and done[2] end)
  check.eq({ done[1], done[2], sharetable.query(2) }, { { true }, { true }, { 7 } }, "a module that both waited for")
end)
