---@meta skyloom.private.lpeg
-- The patterns and the matching machine of `lpeg`. Nothing here blocks.

---@alias lpeg.Stop "matched"|"failed"|"paused"|"asking"|"error"
---@alias lpeg.Unary fun(body: lpeg.Pattern): lpeg.Pattern?, string?
---@alias lpeg.Binary fun(left: lpeg.Pattern, right: lpeg.Pattern): lpeg.Pattern?, string?

---Each constructor gives a pattern, or nil and the problem. A rule's name begins with one byte for its Lua type.
---@class lpeg.Native
---@field text fun(text: string): lpeg.Pattern?, string?
---@field any fun(count: integer): lpeg.Pattern?, string?
---@field set fun(bytes: string): lpeg.Pattern?, string?
---@field code_points fun(first: integer, last: integer): lpeg.Pattern?, string?
---@field sequence lpeg.Binary
---@field choice lpeg.Binary
---@field difference lpeg.Binary
---@field repetition fun(body: lpeg.Pattern, count: integer): lpeg.Pattern?, string?
---@field negation lpeg.Unary
---@field behind lpeg.Unary
---@field capture fun(body: lpeg.Pattern, tag: integer, match_time: boolean): lpeg.Pattern?, string?
---@field reference fun(name: string): lpeg.Pattern?, string?
---@field grammar fun(names: string[], rules: lpeg.Pattern[]): lpeg.Pattern?, string?
local native = {}

---@param operators table the patterns' metamethods; `getmetatable` gives it too
function native.set_operators(operators) end

---@param pattern lpeg.Pattern
---@return string # 64-bit integers: a hash of its shape, and then its captures' tags
function native.fingerprint(pattern) end

---@return userdata
function native.machine() end

---@param machine userdata
---@param pattern lpeg.Pattern
---@param subject string
---@param log integer[]? gets each capture's tag and start, what is nested in it, and then 0 and its end
---@param position integer
---@param max_stack integer
---@return lpeg.Stop stop
---@return any position or the problem
---@return integer size of the log
function native.start(machine, pattern, subject, log, position, max_stack) end

---Goes on after "paused" or "asking". The last three arguments are the verdict of a match-time capture.
---@param machine userdata
---@param pattern lpeg.Pattern
---@param subject string
---@param log integer[]?
---@param position? integer|false
---@param opening? integer where the capture is in the log
---@param has_values? boolean whether it stays there
---@return lpeg.Stop stop
---@return any position or the problem
---@return integer size of the log
function native.resume(machine, pattern, subject, log, position, opening, has_values) end

return native
