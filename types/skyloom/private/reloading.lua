---@meta _
-- What `host.reloading()` gives. A path is as services wrote it, and a chunk is a new closure of a file. None blocks.

---@class skyloom.Reloading
local native = {}

---@return string # the paths of the loaded files on disk, with zero bytes between them
function native.paths() end

---@param path string
---@return string?
function native.real_path(path) end

---@param path string
---@return boolean
function native.is_builtin(path) end

---@param path string
---@return string # the addresses of the services that have loaded it, each packed as "<I4"; some may repeat, or be dead
function native.users(path) end

---Reads and compiles a file, unless it is staged already. No service loads that version before `publish`.
---@param path string
---@return function|false chunk
---@return string? problem
function native.stage(path) end

---Puts all staged versions in the code cache at once.
function native.publish() end

---Forgets the staged versions, and those that `publish` replaced.
function native.unstage() end

---@param path string
---@return function? chunk of what the cache had before `publish`
function native.unstaged(path) end

---The latest version that this service has loaded and still holds.
---@param path string
---@param before? integer only among the loads before this one
---@return function? chunk
---@return integer? load counts up in each service
function native.version(path, before) end

---Has this service count as having loaded that version just now.
---@param chunk function
function native.adopt(chunk) end

---@return integer # how many versions of files the process has in memory
function native.live_versions() end

---@param value any
---@return lightuserdata # the same for all closures of one Lua function; nil for any other value
function native.prototype(value) end

---@param outer function
---@param position integer among the functions that it defines
---@return function # a closure of that one, whose upvalues are nil
function native.nested(outer, position) end

---@param prototypes table<lightuserdata, any>
---@return (function|table)[] # their closures, and the tables that have one as a value, garbage included
function native.instances(prototypes) end

return native
