-- The values of lpeg's captures, from the log of a match.
--
-- The log has two integers for each event: a capture's tag and the position of its start, or 0 and the position at
-- which the innermost capture ends. Values are gathered on a stack, since any of them may be nil.
local sub, concat, unpack, pack, move = string.sub, table.concat, table.unpack, table.pack, table.move

---@class lpeg.Match
---@field pattern lpeg.Pattern held so that its captures stay in `by_tag`
---@field subject string
---@field log integer[]
---@field values any[] the stack
---@field arguments table? the extra ones of `match`, packed
---@field [integer] table the values of the match-time capture at that place in the log, packed

---Puts the values of the capture at `at` above `top`. Gives the place after it in the log, and the new top.
---@alias lpeg.Kind fun(m: lpeg.Match, at: integer, top: integer, detail: any): integer, integer

---@class lpeg.Capture
---@field kind lpeg.Kind
---@field detail any its function, table, name, number or template

---A capture lives as long as some pattern holds it.
---@type table<integer, lpeg.Capture>
local by_tag = setmetatable({}, { __mode = "v" })
---@type table<string, lpeg.Kind>
local kinds = {}

---- Walking the log ----

---@param log integer[]
---@param at integer one end of a capture
---@param step 2|-2 towards the other
---@return integer
local function other_end(log, at, step)
  local depth = 0
  repeat
    depth, at = depth + (log[at] == 0 and -1 or 1), at + step
  until depth == 0
  return at - step
end

---@type lpeg.Kind
local function evaluate(m, at, top)
  local capture = by_tag[m.log[at]]
  return capture.kind(m, at, top, capture.detail)
end

---The values of the nested captures or, if there are none, the text matched.
---@type lpeg.Kind
local function contents(m, at, top)
  local log, base, inner = m.log, top, at + 2
  while log[inner] ~= 0 do inner, top = evaluate(m, inner, top) end
  if top == base then
    top = top + 1
    m.values[top] = sub(m.subject, log[at + 1], log[inner + 1] - 1)
  end
  return inner + 2, top
end

---@param values any[]
---@param top integer
---@return integer top
local function push(values, top, ...)
  local count = select("#", ...)
  if count == 1 then values[top + 1] = ... else move({ ... }, 1, count, top + 1, values) end
  return top + count
end

---The first value of a capture, which must be text.
---@param m lpeg.Match
---@param at integer
---@param top integer
---@param role string
---@return integer after
---@return string|number|nil
local function text_of(m, at, top, role)
  if by_tag[m.log[at]].kind == kinds.accumulator then error("invalid context for an accumulator capture", 0) end
  local after, last = evaluate(m, at, top)
  if last == top then return after, nil end
  local value = m.values[top + 1]
  if type(value) == "string" or type(value) == "number" then return after, value end
  error(("invalid %s value (a %s)"):format(role, type(value)), 0)
end

---- Captures of the empty string ----

function kinds.position(m, at, top)
  m.values[top + 1] = m.log[at + 1]
  return at + 4, top + 1
end

function kinds.constant(m, at, top, constants)
  move(constants, 1, constants.n, top + 1, m.values)
  return at + 4, top + constants.n
end

function kinds.argument(m, at, top, number)
  if not m.arguments or number > m.arguments.n then error("reference to absent extra argument #" .. number, 0) end
  m.values[top + 1] = m.arguments[number]
  return at + 4, top + 1
end

function kinds.back(m, at, top, name)
  local log, earlier = m.log, at - 2
  while earlier > 0 do
    if log[earlier] == 0 then
      earlier = other_end(log, earlier, -2)
      local capture = by_tag[log[earlier]]
      if capture.kind == kinds.named and capture.detail == name then
        local _, last = contents(m, earlier, top)
        return at + 4, last
      end
    end
    earlier = earlier - 2
  end
  error(("back reference '%s' not found"):format(name), 0)
end

---- Captures of a pattern ----

function kinds.simple(m, at, top)
  local log, last, inner = m.log, top, at + 2
  while log[inner] ~= 0 do inner, last = evaluate(m, inner, last) end
  if last > top then move(m.values, top + 1, last, top + 2) end
  m.values[top + 1] = sub(m.subject, log[at + 1], log[inner + 1] - 1)
  return inner + 2, last + 1
end

kinds.group = contents

function kinds.named(m, at, top)
  return other_end(m.log, at, 2) + 2, top
end

function kinds.numbered(m, at, top, number)
  if number == 0 then return other_end(m.log, at, 2) + 2, top end
  local after, last = contents(m, at, top)
  if number > last - top then error(("no capture '%d'"):format(number), 0) end
  m.values[top + 1] = m.values[top + number]
  return after, top + 1
end

function kinds.query(m, at, top, answers)
  local after, values = contents(m, at, top), m.values
  values[top + 1] = answers[values[top + 1]]
  return after, values[top + 1] == nil and top or top + 1
end

function kinds.call(m, at, top, f)
  local after, last = contents(m, at, top)
  return after, push(m.values, top, f(unpack(m.values, top + 1, last)))
end

function kinds.accumulator(m, at, top, f)
  if top == 0 then error("no previous value for accumulator capture", 0) end
  local after, last = contents(m, at, top)
  m.values[top] = f(unpack(m.values, top, last))
  return after, top
end

function kinds.fold(m, at, top, f)
  local log, values, inner, last = m.log, m.values, at + 2, top
  if log[inner] ~= 0 then inner, last = evaluate(m, inner, top) end
  if last == top then error("no initial value for fold capture", 0) end
  while log[inner] ~= 0 do
    inner, last = evaluate(m, inner, top + 1)
    values[top + 1] = f(unpack(values, top + 1, last))
  end
  return inner + 2, top + 1
end

function kinds.table(m, at, top)
  local log, values, inner = m.log, m.values, at + 2
  local result, count = {}, 0
  top = top + 1
  values[top] = result
  while log[inner] ~= 0 do
    local capture = by_tag[log[inner]]
    if capture.kind == kinds.named then
      inner = contents(m, inner, top)
      result[capture.detail] = values[top + 1]
    else
      local last
      inner, last = capture.kind(m, inner, top, capture.detail)
      for i = top + 1, last do
        count = count + 1
        result[count] = values[i]
      end
    end
  end
  return inner + 2, top
end

function kinds.substitution(m, at, top)
  local log, subject, inner = m.log, m.subject, at + 2
  local pieces, count, copied = {}, 0, log[at + 1]
  while log[inner] ~= 0 do
    local after, replacement = text_of(m, inner, top, "replacement")
    if replacement then
      pieces[count + 1], pieces[count + 2] = sub(subject, copied, log[inner + 1] - 1), replacement
      count, copied = count + 2, log[after - 1]
    end
    inner = after
  end
  pieces[count + 1] = sub(subject, copied, log[inner + 1] - 1)
  m.values[top + 1] = concat(pieces)
  return inner + 2, top + 1
end

function kinds.template(m, at, top, template)
  local log, close = m.log, other_end(m.log, at, 2)
  -- What %1 to %9 stand for. Only a simple capture lets those inside it be counted too.
  local numbered, inner = {}, at + 2
  while inner < close and #numbered < 9 do
    if log[inner] ~= 0 then
      numbered[#numbered + 1] = inner
      if by_tag[log[inner]].kind ~= kinds.simple then inner = other_end(log, inner, 2) end
    end
    inner = inner + 2
  end
  local pieces = {}
  for text, mark in template:gmatch "([^%%]*)%%?(.?)" do
    local number = tonumber(mark)
    local place = number == 0 and at or numbered[number]
    if number and not place then error(("invalid capture index (%d)"):format(number), 0) end
    local value = mark
    if place == at or place and by_tag[log[place]].kind == kinds.simple then
      value = sub(m.subject, log[place + 1], log[other_end(log, place, 2) + 1] - 1)
    elseif place then
      value = select(2, text_of(m, place, top, "capture")) or error("no values in capture index " .. number, 0)
    end
    pieces[#pieces + 1] = text .. value
  end
  m.values[top + 1] = concat(pieces)
  return close + 2, top + 1
end

function kinds.match_time(m, at, top)
  return kinds.constant(m, at, top, m[at])
end

---- For the matcher ----

---@param m lpeg.Match
---@param opening integer
---@param position integer
---@param verdict any
---@return integer|false position
---@return integer? opening
---@return boolean? has_values
local function settle(m, opening, position, verdict, ...)
  if not verdict then return false end
  local reached = verdict == true and position or math.tointeger(tonumber(verdict))
  if not reached or reached < position or reached > #m.subject + 1 then
    error("invalid position returned by match-time capture", 0)
  end
  if select("#", ...) == 0 then return reached, opening, false end
  m[opening] = pack(...)
  return reached, opening, true
end

---Calls the match-time capture that ends the log, and gives its verdict as `resume` takes it. Blocks if that does.
---@param m lpeg.Match
---@param position integer
---@param size integer
---@return any ...
local function ask(m, position, size)
  local opening = other_end(m.log, size - 1, -2)
  local _, top = contents(m, opening, 0)
  return settle(m, opening, position, by_tag[m.log[opening]].detail(m.subject, position, unpack(m.values, 1, top)))
end

---The values of a finished match or, without any, `position`. Blocks if a capture's function does.
---@param m lpeg.Match
---@param position integer
---@param size integer
---@return any ...
local function results(m, position, size)
  local at, top = 1, 0
  while at < size do at, top = evaluate(m, at, top) end
  if top == 0 then return position end
  return unpack(m.values, 1, top)
end

return { by_tag = by_tag, kinds = kinds, ask = ask, results = results }
