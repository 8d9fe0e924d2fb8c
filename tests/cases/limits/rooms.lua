-- case: a room cuts off a client with 4 MiB unread, a client refuses a larger message, and a playback bounds an update
-- config: lua_path = lua_path .. ";" .. casedir .. "/../../conformance/web/?.lua;" .. casedir .. "/../lockstep/?.lua"
-- timeout: 60
local skynet = require "skynet"
local check = require "check"
local dial = require "skyloom.private.ports.dial"
local open_line = require "skyloom.private.lockstep_client.line"
local driver = require "skynet.socketdriver"
local lockstep = require "skyloom.lockstep"
local replay = require "skyloom.replay"
local replays = require "replays"
local socket = require "skynet.socket"
local web = require "web"
local wire = require "wire"

-- A room's own output grows too slowly for a test, so this writes to its side of the connection.
local function unread_output()
  local port = lockstep.listen { tcp = "127.0.0.1:0", hello_ms = 60000 }.tcp_port
  local client = wire.dial(port)
  socket.pause(client)
  local id = check.eventually(function()
    for _, row in ipairs(socket.netstat()) do
      if row.type == "TCP" and row.id ~= client and row.reading then return row.id end
    end
  end)
  local piece, unsent = ("x"):rep(1 << 16), 0
  while unsent < (4 << 20) - 2 * #piece do
    driver.send(id, piece)
    skynet.yield()
    unsent = check.ok(wire.stat(id), "it is open below the limit").wbuffer
  end
  driver.send(id, piece:rep(16))
  check.eventually(function() return not wire.stat(id) end, "the cut")
end

local function long_message()
  local heard, cause = 0, nil
  local address = web.ws_script("", function(fd)
    socket.write(fd, web.frame(0x82, ("x"):rep(4 << 20), true) .. string.pack(">BBI8", 0x82, 127, (4 << 20) + 1))
    socket.readall(fd)
  end)
  open_line(dial.parse(address, true), function(bytes) heard = heard + #bytes end, function(why) cause = why end)
  check.ok(check.eventually(function() return cause end, "the end", 30):find "passes its limit", cause)
  check.eq(heard, 4 << 20)
end

local function long_replay()
  local recording = assert(replay.parse(replays.of_keyframes(2100, 2)))
  for _, number in ipairs { 1, 1023, 1024, 1025, 2048, 2099 } do
    local frame = recording:keyframe(number).frame
    check.eq({ frame.number, frame.inputs[1], recording:frames(number)().number }, { number, number % 2, number + 1 })
  end
  local playback = replay.parse(replays.of_frames(2100, 2)):play(require("skyloom.simulation").load "idle_game")
  playback:update(1e9)
  check.eq(playback.frame, 1024)
end

check.case(function()
  unread_output()
  long_message()
  long_replay()
end)
