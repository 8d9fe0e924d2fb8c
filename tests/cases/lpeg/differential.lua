-- case: the built-in lpeg and Debian's agree on seeded random patterns, grammars and subjects
-- needs: lua-lpeg
-- timeout: 60
local check = require "check"

local PATTERNS, SUBJECTS = 6000, 8
local random = math.random

local function pick(list) return list[random(#list)] end

local function word(longest)
  local letters = {}
  for i = 1, random(0, longest) do letters[i] = pick { "a", "a", "b", "b", "c" } end
  return table.concat(letters)
end

local function show(...)
  local parts = table.pack(...)
  for i = 1, parts.n do
    local value = parts[i]
    if type(value) == "table" then
      local fields = {}
      for key, field in pairs(value) do fields[#fields + 1] = key .. "=" .. show(field) end
      table.sort(fields)
      parts[i] = "{" .. table.concat(fields, " ") .. "}"
    else
      parts[i] = ("%q"):format(value)
    end
  end
  return table.concat(parts, ",")
end

local helpers = {
  show = show,
  none = function() end,
  twice = function(first) return first, nil, first end,
  even = function(_, position, ...) return position % 2 == 0, ... end,
  skip = function(subject, position) return position <= #subject and position + 1 end,
  count = function(_, _, ...) return true, select("#", ...) end,
}

local LEAVES = {
  'P"W"', 'P"W"', 'P"a"', 'P"b"', 'S"W"', 'R"ab"', 'R("cc", "aa")', "P(1)", "P(2)", "P(-1)", "P(-2)", "P(true)",
  "P(false)", 'B"W"', 'B(S"ab" * 1)', "Cp()", 'Cc("k")', "Cc(1, nil)", "Carg(1)", 'Cb"x"', "P(skip)",
}
local FORMS = {
  "(@ * @)", "(@ * @)", "(@ * @ * @)", "(@ + @)", "(@ + @)", "(@ + @ + @)", "(@ - @)", "(-@)", "(#@)", "(@^0)", "(@^1)",
  "(@^2)", "(@^-1)", "(@^-2)", "C(@)", "C(@)", "Ct(@)", "Cs(@)", "Cg(@)", 'Cg(@, "x")', '(Cg(@, "x") * @ * Cb"x")',
  "Cf(@, show)", "(@ / show)", "(@ / none)", "(@ / twice)", "(@ / 0)", "(@ / 1)", "(@ / 2)", '(@ / "<%0%%>")',
  '(@ / "%1")', '(@ / "%2-%1")', '(@ / { a = "A", ab = false })', "Cmt(@, even)", "Cmt(@, skip)", "Cmt(@, count)",
}

local function expression(depth, in_grammar)
  if depth == 0 or random(8) == 1 then
    return in_grammar and random(3) == 1 and pick { "V(1)", 'V"x"', 'V"y"' } or pick(LEAVES):gsub("W", word(2))
  end
  local is_grammar = random(12) == 1
  local form = is_grammar and 'P{ @, x = @, y = P"a" * @ + @ }' or pick(FORMS)
  return (form:gsub("@", function() return expression(depth - 1, in_grammar or is_grammar) end))
end

local function build(lpeg, source)
  local names = setmetatable({}, { __index = function(_, name) return helpers[name] or lpeg[name] end })
  return pcall(assert(load("return " .. source, "=pattern", "t", names)))
end

local function outcome(ok, ...)
  return ok and show(...) or "an error"
end

check.case(function()
  local theirs, ours = require "lpeg", package.searchers[#package.searchers] "lpeg" ()
  check.eq(debug.getinfo(theirs.match).what, "C", "a module on lua_cpath comes before the built-in one")
  check.eq(debug.getinfo(ours.match).what, "Lua")
  math.randomseed(1)
  local matched = 0
  for _ = 1, PATTERNS do
    local source
    -- Debian's library aborts when `#` drops the values of a match-time capture.
    repeat source = expression(random(4)) until not (source:find "#" and source:find "Cmt")
    local valid, expected = build(theirs, source)
    local built, pattern = build(ours, source)
    check.eq(built, valid, source .. ": " .. tostring(valid and pattern or expected))
    for _ = 1, valid and SUBJECTS or 0 do
      local subject, init = word(6), pick { 1, 1, 1, 2, 0, -2, 9 }
      local want = outcome(pcall(expected.match, expected, subject, init, "extra"))
      local got = outcome(pcall(pattern.match, pattern, subject, init, "extra"))
      check.eq(got, want, ("%s on %q from %d"):format(source, subject, init))
      if want ~= "nil" and want ~= "an error" then matched = matched + 1 end
    end
  end
  check.ok(matched > PATTERNS * SUBJECTS // 5, "too few matches to mean much: " .. matched)
end)
