-- Lockstep rooms, over TCP, WebSocket and UDP. `docs/lockstep-protocol.md` has what they and their clients say.
local skynet = require "skynet"
local Census = require "skyloom.private.ports.census"
local collector = require "skyloom.private.collector"
local core = require "skyloom.private.lockstep.core"
local datagrams = require "skyloom.private.lockstep.datagrams"
local listeners = require "skyloom.private.ports.listeners"
local Match = require "skyloom.private.lockstep.hosted_match"
local options = require "skyloom.private.options"
local port_settings = require "skyloom.private.ports.settings"
local Recording = require "skyloom.private.lockstep.recording"
local room_settings = require "skyloom.private.lockstep.settings"
local sockets = require "skyloom.private.lockstep.sockets"
local stop_hooks = require "skyloom.private.stop.hooks"

local STOPPING <const> = "the server is stopping"
---How long a stop waits for clients to run the last frames, and then for the last datagrams to arrive.
local GRACE_TICKS <const> = 100

---@class skyloom.ListenOptions: skyloom.PortOptions
---@field udp? string "host:port"
---@field hello_ms? integer for each HTTP request to arrive, and then for the ticket; 5,000 by default

---Each time is at most a day. The callbacks that may block each start in a coroutine of their own.
---@class skyloom.RoomOptions
---@field players integer the number of slots, up to 60
---@field game? string the simulation's module, which a service loads once
---Whether the room only passes inputs on, as it does without a `game`. It still sends the game's name, and its code
---hash if the module is on `lua_path`.
---@field relay? boolean
---@field seed? integer for `init`; random by default
---@field data? any for `init`; any value that a state may hold
---@field rate_hz? integer up to 60; 15 by default
---@field input_delay? integer how many frames ahead clients send, up to 60; 1 by default
---For an input that has not come: the last one, by default, or 0. Late inputs go in the next frames; with "repeat" only
---the newest does.
---@field fill? "repeat"|"empty"
---@field on_drop? "empty"|"ai"|"pause" for a player who is not connected; by default input 0
---@field wait_ms? integer for every player to come, before the match begins anyway; 60,000 by default
---How long one player may keep it paused in all; 30,000 by default. Each pause counts for a frame more than it lasts.
---@field pause_ms? integer
---@field timeout_ms? integer of silence, after which a client is dropped; from 500, and 5,000 by default
---@field max_lag_ms? integer that a client may fall further behind; from 1,000, and 30,000 by default
---@field empty_ms? integer with nobody connected, after which the match ends; 60,000 by default
---@field max_length_ms? integer of play; 4 hours by default
---For the game's code in one frame, or for `init`; 1,000 by default. Stopping it takes up to 200 ms more, while the
---service's other rooms wait. One long call of a C function is not stopped.
---@field max_step_ms? integer
---@field keyframe_ms? integer between keyframes; 30,000 by default
---@field max_spectators? integer 256 by default
---@field replay? string a file that does not exist; its folder is made
---@field desync_folder? string for the replay after a player's desync, without `replay`; "data/desyncs" by default
---@field on_join? fun(slot: integer?) may block; the slot is nil for a spectator
---@field on_leave? fun(slot: integer?, reason: string) may block; the end of the match is not a leave
---After each step; a relay has no state. It must not block, or change the state. If it raises, the first time is logged
---and the match goes on.
---@field on_frame? fun(frame: integer, inputs: integer[], state: table?)
---May block. If the players of a relay differ with no majority, `arbiter` is nil, `slots` has them all, and no more
---hashes are compared. There are no `differences` if a state did not come within `timeout_ms`, and no `replay` if it
---cannot be written, or for a spectator in a room with no file. Only the first eight of spectators are reported.
---@field on_desync? fun(report: skyloom.Desync)
---Once the clients have gone and the replay is written; may block. `result` is the game's, and `replay_problem` tells
---why the replay is cut short. The room's own reasons include "the game has failed" and "the server is stopping".
---@field on_end? fun(reason: string, result: any, replay_problem: string?)

---@alias skyloom.RoomPhase "waiting"|"running"|"paused"|"over"

---@class skyloom.Room
---@field package match skyloom.HostedMatch
local Room = {}
Room.__index = Room

---@param room skyloom.Room
---@param slot any
---@return integer
local function check_slot(room, slot)
  local players = room.match.settings.players
  local number = type(slot) == "number" and math.tointeger(slot)
  if number and number >= 1 and number <= players then return number end
  error(("lockstep: a slot of this room is a whole number from 1 to %d, not %s"):format(players, slot), 3)
end

---@param reason any
---@param default string
---@return string
local function check_reason(reason, default)
  if reason == nil or type(reason) == "string" then return reason or default end
  error("lockstep: a reason must be a string, not a " .. type(reason), 3)
end

---@param slot? integer
---@return string ticket that slot's, or the spectators': 128 random bits, as 32 hex digits
function Room:ticket(slot)
  return self.match:ticket(slot == nil and 0 or check_slot(self, slot))
end

---Stops waiting for players.
function Room:begin()
  core.begin(self.match.core)
end

---Ends the match.
---@param reason? string for the clients and `on_end`
function Room:close(reason)
  core.finish(self.match.core, check_reason(reason, "the room has been closed"))
end

---Closes the player's connection, and voids the ticket. `ticket` then gives a new one.
---@param slot integer
---@param reason? string
function Room:kick(slot, reason)
  self.match:kick(check_slot(self, slot), check_reason(reason, "it has been kicked"))
end

---`late_ms` is how long after its time the frame was sealed. A server that stalls for over a second does not catch up,
---but goes on from where it was.
---@return { phase: skyloom.RoomPhase, frame: integer, absent: integer[], late_ms: number }
function Room:status()
  local match = self.match
  if not match.last_frame then
    local phase, frame, late_ms = core.status(match.core)
    return { phase = phase, frame = frame, absent = core.absent(match.core), late_ms = late_ms }
  end
  local absent = {}
  for slot = 1, match.settings.players do absent[slot] = slot end
  return { phase = "over", frame = match.last_frame, absent = absent, late_ms = 0.0 }
end

local lockstep = {}

---@type "new"|"opening"|"open"|"stopping"
local phase = "new"
local rooms_opening = 0

---Blocks until every room has ended, with its replay written and its `on_end` done.
---@param opened skyloom.Listeners
local function stop(opened)
  phase = "stopping"
  listeners.close(opened)
  local deadline = skynet.now() + GRACE_TICKS
  while next(Match.unfinished) or rooms_opening > 0 do
    for match in pairs(Match.unfinished) do core.finish(match.core, STOPPING, skynet.now() >= deadline) end
    skynet.sleep(1)
  end
  deadline = skynet.now() + GRACE_TICKS
  while datagrams.is_busy() and skynet.now() < deadline do skynet.sleep(1) end
end

---Blocks. If one port fails, it raises and leaves none open.
---@param settings skyloom.ListenSettings
---@return table ports
local function open(settings)
  local opened, ports = listeners.open("lockstep", settings)
  if settings.udp then
    local ok, port = pcall(datagrams.open, settings)
    if not ok then
      listeners.close(opened)
      error("lockstep: udp: " .. port, 0)
    end
    ports.udp_port = port
  end
  collector.keep_pauses_short()
  stop_hooks.add(stop_hooks.CLIENTS, function() stop(opened) end)
  sockets.start(opened, settings)
  return ports
end

---Opens this service's ports. Blocks, and raises for a bad option. A request for `http` may have a body of 16 KiB.
---The service's garbage collector is set to small incremental steps.
---@param given skyloom.ListenOptions
---@return { tcp_port: integer?, udp_port: integer?, websocket_port: integer? }
function lockstep.listen(given)
  options.expect("lockstep", phase == "new", "this service listens already; open more ports in another")
  ---@type table
  local settings = {}
  port_settings.load("lockstep", given, { udp = "string" }, { hello_ms = { 5000, 10, options.A_DAY_MS } }, settings)
  options.expect("lockstep", settings.tcp or settings.udp or settings.websocket, "it needs tcp, udp or websocket")
  settings.hello_ticks, settings.census = (settings.hello_ms + 9) // 10, Census.new(settings)
  phase = "opening"
  local ok, ports = pcall(open, settings)
  if phase == "opening" then phase = ok and "open" or "new" end
  if not ok then error(ports, 0) end
  return ports
end

---Opens a room. Blocks, and raises for a bad option, or if the game or the replay cannot begin.
---@param given skyloom.RoomOptions
---@return skyloom.Room
function lockstep.room(given)
  local settings = room_settings.read(given)
  options.expect("lockstep", phase ~= "stopping", STOPPING)
  options.expect("lockstep", phase ~= "new", "a room needs lockstep.listen first, in the same service")
  rooms_opening = rooms_opening + 1
  local _ <close> = setmetatable({}, { __close = function() rooms_opening = rooms_opening - 1 end })
  return setmetatable({ match = Match.open(settings) }, Room)
end

---Deletes a replay's file. Blocks, but unlike `os.remove` it holds no worker while the disk does that.
---@param path string
---@return true? removed
---@return string? problem
function lockstep.remove_replay(path)
  options.expect("lockstep", type(path) == "string", "a replay's path is a string, not %s", path)
  local problem = Recording.remove(path)
  if problem then return nil, problem end
  return true
end

return lockstep
