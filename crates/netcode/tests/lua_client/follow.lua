-- Does to the Lua client and the Lua replay reader what each line of its input says, and prints what main.rs prints.
package.path = arg[1] .. "/?.lua"
local replay = require "skyloom.replay"
local Seat = require "skyloom.private.lockstep_client.seat"

local HEX, UNHEX = {}, {}
for byte = 0, 255 do
  HEX[string.char(byte)], UNHEX[("%02x"):format(byte)] = ("%02x"):format(byte), string.char(byte)
end
local function hex(bytes) return ((bytes or ""):gsub(".", HEX)) end
local function list(items) return "[" .. table.concat(items, ", ") .. "]" end
local function say(...) print(string.format(...)) end

local function show_frame(frame)
  return ("%d %s %x %s %s"):format(frame.number, list(frame.inputs), frame.present, list(frame.joined),
    list(frame.left))
end

local function show_start(start)
  return ("%s %x %x %d %d %d %s %s"):format(hex(start.game), start.code_hash, start.seed, start.players, start.rate_hz,
    start.input_delay, start.fill == "empty", hex(start.data))
end

local seat
local act = {}

function act.new() seat = Seat.new("ticket", -2) end
function act.connect(now) seat:connect(now) end
function act.disconnect() seat:disconnect() end
function act.receive(now, bytes) seat:receive(bytes, now) end
function act.input(input) say("input %s", seat:input(input)) end
function act.leave() seat:leave() end

function act.update(now)
  for _ = 1, 40 do
    local event = seat:next_event() or {}
    if event.kind == "started" then say("started %d %s", seat.slot, show_start(seat.start)) end
    if event.kind == "keyframe" then say("restore %s %s", show_frame(event.frame), hex(event.state)) end
    if event.kind == "status" then say("%s %x", event.phase, event.detail) end
    if event.kind == "closed" then say("closed %s %s", event.code, hex(event.text)) end
    if event.kind == "frame" then
      say("frame %s", show_frame(event.frame))
      seat:report(event.frame.number, string.pack("<I4", event.frame.number))
    end
  end
  say("output %s %s %d", hex(seat:take_output(now)), seat:needs_connection(now), seat.clock:first_open_frame(now) or -1)
end

function act.replay(after, file)
  local recording, problem = replay.parse(file)
  if not recording then return print(problem) end
  say("replay %s %d %s", show_start(recording.start), recording.last_frame, hex(recording.ending))
  for _, keyframe in ipairs(recording.keyframes) do say("%s %s", show_frame(keyframe.frame), hex(keyframe.state)) end
  for frame in recording:frames(after) do say("%s %d", show_frame(frame), recording:hash(frame.number) or -1) end
  for _, desync in ipairs(recording.desyncs) do
    say("desync %d %s %s %s %s", desync.frame, list(desync.slots), desync.arbiter or "nobody", hex(desync.found),
      hex(desync.expected))
  end
end

for line in io.lines() do
  local name, number, bytes = line:match "^(%a+) (%S+) (%x*)$"
  act[name](math.tointeger(tonumber(number)), (bytes:gsub("..", UNHEX)))
end
