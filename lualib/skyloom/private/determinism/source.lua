-- Compiles a simulation's source. It refuses what makes floats, and sends `#` to a length that is the same everywhere.
local library = require "skyloom.private.determinism.library"

-- `#x` is compiled as `__length ^ x`. The two bind alike, so no parser is needed, and `^` is free since it is refused.
local LENGTH <const> = setmetatable({}, { __pow = function(_, operand) return library.length(operand) end })
local RESERVED <const> = { _ENV = true, __length = true }
local FLOAT_OPERATORS <const> = {
  ["/"] = "`/` gives a float: use `//` or fixed.div",
  ["^"] = "`^` gives a float: multiply, shift, or use fixed.sqrt",
}

local source = {}

---The text that is compiled and hashed: the same whichever editor saved it.
---@param text string
---@return string
function source.normalize(text)
  return (text:gsub("^\xEF\xBB\xBF", ""):gsub("\r\n?", "\n"):gsub("^#[^\n]*", ""))
end

---@param text string
---@param at integer
---@return integer? after the long string that starts there, if one does
local function skip_long_string(text, at)
  local level = text:match("^%[(=*)%[", at)
  return level and select(2, text:find("]" .. level .. "]", at, true)) + 1
end

---Finds the end of a token, a comment or a run of spaces. Longer operators than `//` and `..` may come in pieces.
---@param text string valid Lua
---@param at integer
---@return integer after
local function skip_token(text, at)
  if text:find("^%-%-", at) then return skip_long_string(text, at + 2) or text:match("^[^\n]*()", at) end
  local quote = text:match("^['\"]", at)
  if quote then
    repeat
      at = text:find("[\\" .. quote .. "]", at + 1) --[[@as integer]]
      local is_escape = text:sub(at, at) == "\\"
      if is_escape then at = at + 1 end
    until not is_escape
    return at + 1
  end
  if text:find("^%.?%d", at) then
    local with_exponent = text:find("^0[xX]", at) and "^[%x.xX]*[pP][+-]?%d+()" or "^[%d.]*[eE][+-]?%d+()"
    return text:match(with_exponent, at) or text:match("^[%w.]+()", at)
  end
  return text:match("^[%w_]+()", at) or text:match("^%s+()", at) or text:match("^//()", at)
    or text:match("^%.%.%.?()", at) or skip_long_string(text, at) or at + 1
end

---@param token string
---@return string? problem
local function refusal(token)
  if RESERVED[token] then return token .. " is not available in a simulation" end
  if token:find "^%.?%d" and math.type(tonumber(token)) ~= "integer" then
    return ("%s is a float: use an integer, or fixed.parse with text"):format(token)
  end
  return FLOAT_OPERATORS[token]
end

---Raises, with the file and line, for what does not compile or is refused. Lines keep their numbers.
---@param text string normalized
---@param file string
---@param environment table
---@return function chunk
function source.compile(text, file, environment)
  -- The scan can then rely on every string and comment having an end.
  local is_valid, problem = load(text, "@" .. file, "t", {})
  if not is_valid then error(problem, 0) end
  local tokens, at = {}, 1
  while at <= #text do
    local after = skip_token(text, at)
    local token = text:sub(at, after - 1)
    problem = refusal(token)
    if problem then error(("%s:%d: %s"):format(file, select(2, text:sub(1, at):gsub("\n", "")) + 1, problem), 0) end
    tokens[#tokens + 1], at = token == "#" and " __length ^ " or token, after
  end
  local wrapped = "local __length = ... return function(...) " .. table.concat(tokens) .. "\nend"
  local wrapper
  wrapper, problem = load(wrapped, "@" .. file, "t", environment)
  return (wrapper or error(problem, 0))(LENGTH)
end

return source
