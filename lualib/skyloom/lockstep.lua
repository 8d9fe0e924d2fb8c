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
---@field hello_ms? integer

---@class skyloom.RoomOptions
---@field players integer
---@field game? string the simulation's module
---@field relay? boolean
---@field seed? integer
---@field data? any
---@field rate_hz? integer
---@field input_delay? integer
---@field fill? "repeat"|"empty"
---@field on_drop? "empty"|"ai"|"pause"
---@field wait_ms? integer
---@field pause_ms? integer
---@field timeout_ms? integer
---@field max_lag_ms? integer
---@field empty_ms? integer
---@field max_length_ms? integer
---@field max_step_ms? integer
---@field keyframe_ms? integer
---@field max_spectators? integer
---@field replay? string a file that does not exist
---@field desync_folder? string
---@field on_join? fun(slot: integer?) may block
---@field on_leave? fun(slot: integer?, reason: string) may block
---@field on_frame? fun(frame: integer, inputs: integer[], state: table?) must not block, or change the state
---@field on_desync? fun(report: skyloom.Desync) may block
---@field on_end? fun(reason: string, result: any, replay_problem: string?) may block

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
---@return string ticket that slot's, or the spectators'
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

---Closes the player's connection, and voids the ticket.
---@param slot integer
---@param reason? string
function Room:kick(slot, reason)
  self.match:kick(check_slot(self, slot), check_reason(reason, "it has been kicked"))
end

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

---Opens this service's ports. Blocks, and raises for a bad option.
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
