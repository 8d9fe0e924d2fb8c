-- Parsing expression grammars, with the interface of LPeg 1.1. Only `match` can block, if a capture's function does.
local native = require "skyloom.private.lpeg"
local captures = require "skyloom.private.lpeg_captures"

local kinds, start, resume = captures.kinds, native.start, native.resume

local DEFAULT_STACK <const> = 100000
local MAX_STACK <const> = 1 << 24
local MAX_CODE_POINT <const> = 0x10ffff
local CLASSES = {
  alnum = "%w", alpha = "%a", cntrl = "%c", digit = "%d", graph = "%g", lower = "%l", print = "[%g ]", punct = "%p",
  space = "%s", upper = "%u", xdigit = "%x",
}

---@class lpeg.Pattern: userdata
---@field match fun(self: lpeg.Pattern, subject: string, init: integer?, ...): ...
---@operator add(lpeg.Operand): lpeg.Pattern
---@operator sub(lpeg.Operand): lpeg.Pattern
---@operator mul(lpeg.Operand): lpeg.Pattern
---@operator div(string|integer|table|function): lpeg.Pattern
---@operator mod(function): lpeg.Pattern
---@operator pow(integer): lpeg.Pattern
---@operator unm: lpeg.Pattern
---@operator len: lpeg.Pattern

---@alias lpeg.Operand lpeg.Pattern|string|integer|boolean|table|function

local lpeg = { version = "LPeg 1.1.0" }
local operators = { __index = lpeg }

---The captures of each pattern that has any, as a tree of tables. It keeps them from being collected.
---@type table<lpeg.Pattern, table>
local held = setmetatable({}, { __mode = "k" })
local last_tag, max_stack = 0, DEFAULT_STACK
---A machine that no match is using.
---@type userdata?
local spare

---- Arguments and errors ----

---Raises at the nearest caller outside this file.
---@param format string
local function raise(format, ...)
  local level, source = 2, debug.getinfo(1, "S").source
  while (debug.getinfo(level, "S") or {}).source == source do level = level + 1 end
  error(format:format(...), level)
end

---@generic T
---@param value T
---@param wanted type
---@param what string
---@return T
local function check(value, wanted, what)
  if type(value) ~= wanted then raise("%s must be a %s, not %s", what, wanted, type(value)) end
  return value
end

---@param value any
---@param what string
---@return string
local function check_text(value, what)
  return type(value) == "number" and tostring(value) or check(value, "string", what)
end

---@param value any
---@param what string
---@param least? integer
---@param most? integer
---@return integer
local function check_integer(value, what, least, most)
  local integer = math.tointeger(tonumber(value))
  if not integer then raise("%s must be an integer, not %s", what, value) end
  if least and (integer < least or integer > most) then raise("%s must be from %d to %d", what, least, most) end
  return integer --[[@as integer]]
end

---@param pattern lpeg.Pattern?
---@param problem string?
---@return lpeg.Pattern
local function made(pattern, problem)
  if not pattern then raise("%s", problem) end
  return pattern --[[@as lpeg.Pattern]]
end

---@param value any
---@return "pattern"?
function lpeg.type(value)
  return getmetatable(value) == operators and type(value) == "userdata" and "pattern" or nil
end

local is_pattern = lpeg.type

---- Patterns ----

---@param name any
---@return string
local function rule_name(name)
  local sort = type(name)
  if sort == "string" then return "s" .. name end
  if sort == "number" or sort == "boolean" then return "v" .. tostring(math.tointeger(name) or name) end
  return ("o%s: %p"):format(sort, name)
end

---@param definition table
---@return lpeg.Pattern
local function grammar(definition)
  local initial = type(definition[1]) == "string" and definition[1] or 1
  if definition[initial] == nil then raise "grammar has no initial rule" end
  local names, rules, holdings = {}, {}, {}
  local function add(name, rule)
    if not is_pattern(rule) then raise("rule '%s' is not a pattern", name) end
    names[#names + 1], rules[#rules + 1], holdings[#holdings + 1] = rule_name(name), rule, held[rule]
  end
  add(initial, definition[initial])
  for name, rule in next, definition do
    if name ~= 1 and name ~= initial then add(name, rule) end
  end
  local pattern = made(native.grammar(names, rules))
  held[pattern] = holdings[1] and holdings
  return pattern
end

---A string matches itself, a number so many bytes (or, if negative, that fewer are left), and a boolean always or
---never. A table is a grammar, and a function a match-time capture of the empty string.
---@param value any
---@return lpeg.Pattern
function lpeg.P(value)
  if is_pattern(value) then return value end
  local sort = type(value)
  if sort == "string" then return made(native.text(value)) end
  if sort == "number" then return made(native.any(check_integer(value, "a number of bytes"))) end
  if sort == "boolean" then return value and made(native.any(0)) or made(native.set "") end
  if sort == "function" then return lpeg.Cmt(true, value) end
  if sort ~= "table" then raise("a pattern was expected, not %s", sort) end
  return grammar(value)
end

local P = lpeg.P

---@param make function
---@param operand lpeg.Operand
---@return lpeg.Pattern
local function unary(make, operand, ...)
  local body = P(operand)
  local pattern = made(make(body, ...))
  held[pattern] = held[body]
  return pattern
end

---@param make lpeg.Binary
---@return fun(left: lpeg.Operand, right: lpeg.Operand): lpeg.Pattern
local function binary(make)
  return function(left, right)
    local first, second = P(left), P(right)
    local pattern, a, b = made(make(first, second)), held[first], held[second]
    held[pattern] = a and b and { a, b } or a or b
    return pattern
  end
end

---Matches one of the bytes.
---@param bytes string
---@return lpeg.Pattern
function lpeg.S(bytes)
  return made(native.set(check_text(bytes, "a set")))
end

---Matches a byte in one of the ranges.
---@param ... string each range's first and last byte
---@return lpeg.Pattern
function lpeg.R(...)
  local ranges, bytes = table.pack(...), {}
  for i = 1, ranges.n do
    local range = check_text(ranges[i], "a range")
    if #range ~= 2 then raise "range must have two characters" end
    for byte = range:byte(1), range:byte(2) do bytes[#bytes + 1] = string.char(byte) end
  end
  return lpeg.S(table.concat(bytes))
end

---Matches the UTF-8 of a code point from `first` to `last`.
---@param first integer
---@param last integer
---@return lpeg.Pattern
function lpeg.utfR(first, last)
  first = check_integer(first, "the first code point", 0, MAX_CODE_POINT)
  return made(native.code_points(first, check_integer(last, "the last code point", first, MAX_CODE_POINT)))
end

---Matches the empty string after `pattern`, which has a fixed length and no captures.
---@param pattern lpeg.Operand
---@return lpeg.Pattern
function lpeg.B(pattern)
  return unary(native.behind, pattern)
end

---Stands for a rule of the grammar that it will be part of.
---@param name any
---@return lpeg.Pattern
function lpeg.V(name)
  if name == nil then raise "a rule's name cannot be nil" end
  return made(native.reference(rule_name(name)))
end

---Gives a pattern for each class of bytes: `alpha`, `digit`, `space` and so on.
---@param classes? table to put them in
---@return table<string, lpeg.Pattern>
function lpeg.locale(classes)
  classes = check(classes or {}, "table", "the argument of locale")
  local all = {}
  for byte = 0, 255 do all[byte + 1] = string.char(byte) end
  for name, class in pairs(CLASSES) do
    classes[name] = lpeg.S((table.concat(all):gsub(".", function(byte) return byte:match(class) or "" end)))
  end
  return classes
end

operators.__mul, operators.__add = binary(native.sequence), binary(native.choice)
operators.__sub = binary(native.difference)

function operators.__pow(pattern, count) return unary(native.repetition, pattern, check_integer(count, "a count")) end

function operators.__unm(pattern) return unary(native.negation, pattern) end

function operators.__len(pattern) return unary(native.negation, unary(native.negation, pattern)) end

---- Captures ----

---@param body lpeg.Operand
---@param kind lpeg.Kind
---@param detail any
---@return lpeg.Pattern
local function capture(body, kind, detail)
  last_tag = last_tag + 1
  local tag = last_tag
  local pattern = unary(native.capture, body, tag, kind == kinds.match_time)
  held[pattern] = { kind = kind, detail = detail, nested = held[pattern] }
  captures.by_tag[tag] = held[pattern]
  return pattern
end

---Captures the text matched, and then the values of the captures inside.
---@param pattern lpeg.Operand
---@return lpeg.Pattern
function lpeg.C(pattern) return capture(pattern, kinds.simple) end

---Captures the text matched, with the text of each capture inside replaced by its value.
---@param pattern lpeg.Operand
---@return lpeg.Pattern
function lpeg.Cs(pattern) return capture(pattern, kinds.substitution) end

---Captures a table of the values inside, with those of named groups under their names.
---@param pattern lpeg.Operand
---@return lpeg.Pattern
function lpeg.Ct(pattern) return capture(pattern, kinds.table) end

---Joins the values inside into one capture. With a name, only `Cb` and `Ct` see them.
---@param pattern lpeg.Operand
---@param name? any
---@return lpeg.Pattern
function lpeg.Cg(pattern, name) return capture(pattern, name == nil and kinds.group or kinds.named, name) end

---Captures the values of the latest finished group of that name.
---@param name any
---@return lpeg.Pattern
function lpeg.Cb(name)
  if name == nil then raise "a group's name cannot be nil" end
  return capture(true, kinds.back, name)
end

---Captures the position.
---@return lpeg.Pattern
function lpeg.Cp() return capture(true, kinds.position) end

---Captures its arguments.
---@param ... any
---@return lpeg.Pattern
function lpeg.Cc(...)
  return select("#", ...) == 0 and P(true) or capture(true, kinds.constant, table.pack(...))
end

---Captures an extra argument of `match`.
---@param number integer
---@return lpeg.Pattern
function lpeg.Carg(number)
  return capture(true, kinds.argument, check_integer(number, "an argument's number", 1, math.maxinteger))
end

---Captures the first value inside, folded with the values of each later capture.
---@param pattern lpeg.Operand
---@param f fun(total: any, ...): any
---@return lpeg.Pattern
function lpeg.Cf(pattern, f) return capture(pattern, kinds.fold, check(f, "function", "the second argument of Cf")) end

---Calls `f` as soon as `pattern` matches. It gives where to go on, true or false, and then the values to capture.
---@param pattern lpeg.Operand
---@param f fun(subject: string, position: integer, ...): ...
---@return lpeg.Pattern
function lpeg.Cmt(pattern, f)
  return capture(pattern, kinds.match_time, check(f, "function", "the second argument of Cmt"))
end

local KIND_OF_DIVISOR = { string = kinds.template, table = kinds.query, ["function"] = kinds.call }

function operators.__div(pattern, divisor)
  if type(divisor) == "number" then
    return capture(pattern, kinds.numbered, check_integer(divisor, "a capture's number", 0, math.maxinteger))
  end
  local kind = KIND_OF_DIVISOR[type(divisor)]
  if not kind then raise("a pattern cannot be divided by a %s", type(divisor)) end
  return capture(pattern, kind, divisor)
end

function operators.__mod(pattern, f)
  return capture(pattern, kinds.accumulator, check(f, "function", "the right operand of %"))
end

---- Matching ----

---Limits the calls and choices that a match in this service may have open at once.
---@param limit integer
function lpeg.setmaxstack(limit)
  max_stack = check_integer(limit, "the limit", 1, MAX_STACK)
end

---Matches at the start of `subject`, or at `init`. Blocks if a capture's function does.
---@param operand lpeg.Operand
---@param subject string
---@param init? integer counted from the end if it is not positive
---@param ... any for `Carg`
---@return any ... the captured values or, without any, the position after the match; nil if there is no match
function lpeg.match(operand, subject, init, ...)
  local pattern = P(operand)
  if type(subject) ~= "string" then subject = check_text(subject, "the subject") end
  if init ~= nil then
    init = check_integer(init, "the initial position")
    init = init > 0 and math.min(init, #subject + 1) or math.max(#subject + 1 + init, 1)
  end
  local log = held[pattern] and {}
  ---@type lpeg.Match
  local m = log and {
    pattern = pattern, subject = subject, log = log, values = {},
    arguments = select("#", ...) > 0 and table.pack(...) or nil,
  }
  -- A capture's function may start another match, or never return.
  local machine = spare or native.machine()
  spare = nil
  local stop, position, size = start(machine, pattern, subject, log, init or 1, max_stack)
  while stop == "asking" or stop == "paused" do
    if stop == "asking" then
      stop, position, size = resume(machine, pattern, subject, log, captures.ask(m, position, size))
    else
      stop, position, size = resume(machine, pattern, subject, log)
    end
  end
  spare = machine
  if stop == "failed" then return nil end
  if stop == "error" then raise("%s", position) end
  if size == 0 then return position end
  return captures.results(m, position, size)
end

native.set_operators(operators)

return lpeg
