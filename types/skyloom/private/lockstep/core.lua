---@meta skyloom.private.lockstep.core
-- The netcode crate's rooms. A peer is the caller's number for a connection. Take all a room's events after each call.

local core = {}

---@return string # 128 random bits, in hex
function core.secret() end

---@param stream string all that a connection has sent
---@return string? ticket nil until the hello is whole
---@return string? bye to send, if it is bad
function core.ticket_of(stream) end

---@param code "retry"|"denied"|"invalid"
---@param text string
---@return string bytes
function core.bye(code, text) end

---@param settings skyloom.RoomSettings
---@param code_hash integer
---@param data string encoded, or empty
---@return userdata room
function core.room(settings, code_hash, data) end

---Drops all that the room holds. Later calls do nothing.
---@param room userdata
function core.free(room) end

---@param room userdata
---@param peer integer
---@param seat integer a slot, or 0
---@param stream string all that the connection has sent
---@return string? bye to send, if it is refused
function core.admit(room, peer, seat, stream) end

---@param room userdata
---@param peer integer
---@param bytes string
function core.receive(room, peer, bytes) end

---@param room userdata
---@param peer integer whose connection has closed
function core.lose(room, peer) end

---@param room userdata
---@param slot integer
---@param reason string
function core.kick(room, slot, reason) end

---@param room userdata
function core.begin(room) end

---Ends the match at the next tick. The first reason counts.
---@param room userdata
---@param reason string
---@param is_hurried? boolean the clients are not waited for
function core.finish(room, reason, is_hurried) end

---@param room userdata
---@return integer? # when to tick, by `host.now_ms`
function core.deadline_ms(room) end

---@param room userdata
---@return integer? # if a frame is to be sealed, by how many microseconds it is late
function core.tick(room) end

---@param room userdata
---@param stand_ins? table<integer, integer> the inputs of absent slots
function core.seal(room, stand_ins) end

---@param room userdata
---@return integer number of the last frame
---@return integer[] inputs
---@return integer[]? joined
---@return integer[]? left
function core.frame(room) end

---@param room userdata
---@param state string encoded, after the last frame
function core.record_state(room, state) end

---@param room userdata
---@return skyloom.RoomPhase phase
---@return integer frame
---@return number late_ms
function core.status(room) end

---@param room userdata
---@return integer[] slots
function core.absent(room) end

---@param room userdata
---@return string # the bytes of the replay that have not been taken
function core.take_replay(room) end

---@param room userdata
---@return string? text the bytes to send, or the reason for a leave or the end
---@return "send"|"close"|"joined"|"left"|"desync"|"ended" event
---@return integer number the peer, the seat or the frame
function core.next_event(room) end

---Describes the last event, if that was a desync.
---@param room userdata
---@return integer[] slots
---@return "simulation"|"majority"|nil arbiter
---@return boolean is_explained
function core.desync(room) end

---@param room userdata
---@return string? path
---@return string line for the log
---@return string? expected encoded
---@return string? found encoded
function core.next_difference(room) end

return core
