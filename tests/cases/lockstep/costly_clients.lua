-- case: what spectators cost a room is bounded, and is not counted against its game
-- nolog: has failed
-- timeout: 60
local bytes = require "skyloom.private.lockstep_client.bytes"
local check = require "check"
local host = require "skyloom.private.host"
local lockstep = require "skyloom.lockstep"
local states = require "skyloom.state"
local wire = require "skyloom.private.lockstep_client.wire"

local function open()
  local heard = {}
  local room = lockstep.room {
    game = "idle_game", players = 1, wait_ms = 0, timeout_ms = 60000, max_step_ms = 700 * check.slowdown,
    on_desync = function(report) heard.report = report end, on_end = function(reason) heard.reason = reason end,
  }
  check.eventually(function() return room:status().frame > 0 end, "a frame")
  return room, heard
end

local function watch(room, number, more)
  local client = { number = number, send = function() end, close = function(self) room.match:lose(self) end }
  check.eq(room.match:admit(client, 0, wire.hello("", number, 1, 0) .. (more or "")), nil)
  return client
end

local function close(room, heard)
  room:close "closed"
  check.eq(check.eventually(function() return heard.reason end, "the end", 30), "closed")
end

local function zeros(count)
  local list = {}
  for index = 1, count do list[index] = 0 end
  return list
end

local function large_tables()
  local room, heard = open()
  local state = states.encode { zeros(1024), { zeros(1024) }, ("x"):rep(5000) }
  watch(room, 1, wire.hashes(1, bytes.word(states.hash_encoded(state))) .. wire.state(1, state))
  check.eq(check.eventually(function() return heard.report end, "the report").differences, {
    { path = "state[1]", found = zeros(1024) }, { path = "state[2]", found = "a table" },
    { path = "state[3]", found = ("x"):rep(5000) },
  })
  close(room, heard)
end

local function slow_send()
  local room, heard = open()
  local client, finish = watch(room, 1), nil
  function client.send()
    finish = finish or host.now_ms() + 1100 * check.slowdown
    repeat until host.now_ms() >= finish
  end
  check.eventually(function() return finish end, "a frame is sent")
  close(room, heard)
end

local function many_closes()
  local room, heard = open()
  local depths = {}
  for number = 1, 50 do
    watch(room, number).close = function(self)
      local depth = 1
      while debug.getinfo(depth, "") do depth = depth + 1 end
      depths[number] = depth
      room.match:lose(self)
    end
  end
  close(room, heard)
  check.eq(depths[50], check.ok(depths[1]), "the stack's depth at the last close")
end

check.case(function()
  lockstep.listen { tcp = "127.0.0.1:0" }
  large_tables()
  slow_send()
  many_closes()
end)
