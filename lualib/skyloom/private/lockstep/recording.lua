-- A room's replay on its way to a file. What cannot be written is kept, and tried again.
local skynet = require "skynet"
local core = require "skyloom.private.lockstep.core"
local helper_service = require "skyloom.private.helper_service"
local queue = require "skynet.queue"

local INTERVAL_TICKS <const> = 100

---@class skyloom.Recording
---@field path string
---@field package core userdata
---@field package unwritten string? the piece that has failed
---@field package size integer of what has been written
---@field package problem string? of the last write
---@field package is_finished boolean
---@field package in_turn function
local Recording = {}
Recording.__index = Recording

---Blocks.
---@param ... any a call of those in `crates/lualib/src/lockstep/writer.rs`
---@return string? problem
local function ask_writer(...)
  local _, problem = pcall(function(...) return skynet.call(helper_service "skyloom_replays", "lua", ...) end, ...)
  return problem
end

---Blocks.
---@package
---@param piece string the next bytes of the file
---@return string? problem
function Recording:write_piece(piece)
  local problem = ask_writer(self.path, self.size, piece, self.is_finished)
  self.unwritten = problem and piece
  if problem then return ("cannot write the replay %s: %s"):format(self.path, problem) end
  self.size = self.size + #piece
end

---Blocks. While a piece cannot be written, what follows it is left with the room, which bounds it.
---@package
---@return string? problem
function Recording:write()
  local problem = self.unwritten and self:write_piece(self.unwritten)
  if problem then return problem end
  local piece = core.take_replay(self.core)
  if piece ~= "" or self.is_finished then return self:write_piece(piece) end
end

---Blocks until all that the room has recorded is written, and logs a change for the worse or the better.
---@return string? problem
function Recording:flush()
  local problem = self.in_turn(self.write, self)
  if problem and self.is_finished then
    skynet.error(("lockstep: %s; it stays cut short"):format(problem))
  elseif problem and problem ~= self.problem then
    local text = "lockstep: %s; it is kept in memory, with its latest 8 MiB of keyframes, and tried again each second"
    skynet.error(text:format(problem))
  elseif self.problem and not problem then
    skynet.error(("lockstep: the replay %s is being written again"):format(self.path))
  end
  self.problem = problem
  return problem
end

---Blocks until the rest is on the disk.
---@return string? problem
function Recording:finish()
  self.is_finished = true
  return self:flush()
end

---Blocks for as long as the match lasts.
---@package
function Recording:keep_writing()
  -- Rooms that have opened together do not write together.
  skynet.sleep(math.random(INTERVAL_TICKS))
  while not self.is_finished do
    self:flush()
    skynet.sleep(INTERVAL_TICKS)
  end
end

---Blocks until the file has been made, or has not.
---@return string? problem
function Recording:create()
  return self.in_turn(self.write, self)
end

---@param room userdata
---@param path string
---@return skyloom.Recording
function Recording.new(room, path)
  return setmetatable({ core = room, path = path, size = 0, is_finished = false, in_turn = queue() }, Recording)
end

---Has it written each second from now on.
function Recording:start()
  skynet.fork(self.keep_writing, self)
end

---Blocks.
---@param path string
---@return string? problem
function Recording.remove(path)
  local problem = ask_writer(path)
  return problem and ("cannot remove the replay %s: %s"):format(path, problem)
end

return Recording
