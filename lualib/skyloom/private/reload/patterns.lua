-- LPeg patterns. They never change, so a reload compares them by what they are made of, as it does numbers.
local native = require "skyloom.private.lpeg"
local captures = require "skyloom.private.lpeg_captures"

local patterns = {}

---@param value any
---@return boolean
function patterns.is_pattern(value)
  local class = type(value) == "userdata" and debug.getmetatable(value)
  return class and rawget(class, "__name") == "lpeg pattern" or false
end

---@param pattern lpeg.Pattern
---@return lpeg.Capture[]
---@return integer hash of all else
function patterns.captures(pattern)
  local fingerprint, found = native.fingerprint(pattern), {}
  for at = 9, #fingerprint, 8 do found[#found + 1] = captures.by_tag[string.unpack("=i8", fingerprint, at)] end
  return found, (string.unpack("=i8", fingerprint))
end

---Tells whether two values are patterns of one shape, whose captures' functions, tables and constants all pass `test`.
---@param old any
---@param other any
---@param test fun(old: any, other: any): boolean
---@return boolean
function patterns.are_alike(old, other, test)
  if not (patterns.is_pattern(old) and patterns.is_pattern(other)) then return false end
  local olds, hash = patterns.captures(old)
  local others, other_hash = patterns.captures(other)
  if hash ~= other_hash then return false end
  for index, capture in ipairs(olds) do
    local detail, other_detail = capture.detail, others[index].detail
    if capture.kind ~= others[index].kind then return false end
    if capture.kind ~= captures.kinds.constant then
      detail, other_detail = table.pack(detail), table.pack(other_detail)
    end
    if detail.n ~= other_detail.n then return false end
    for position = 1, detail.n do
      if not test(detail[position], other_detail[position]) then return false end
    end
  end
  return true
end

return patterns
