-- Between Lua's values and the protocol's JSON arrays.
local json = require "skyloom.json"
local native = require "skyloom.private.json"

local decode_list, encode_list, pcall = native.decode_list, native.encode_list, pcall
local ARRAY <const> = getmetatable(json.array())
local MAX_TEXT_BYTES <const> = 1 << 20

local values = { MAX_TEXT_BYTES = MAX_TEXT_BYTES, MAX_ARGUMENTS = 32, MAX_OPEN_CALLS = 32 }

---@param ... any the message's items
---@return string? text
---@return string? problem
function values.encode(...)
  local ok, text = pcall(encode_list, ...)
  if not ok then return nil, text end
  if #text > MAX_TEXT_BYTES then return nil, ("its JSON takes over %d bytes"):format(MAX_TEXT_BYTES) end
  return text
end

---@param text string
---@return any ... the message's items, with nil for each `null`; or nil and the problem
function values.decode(text)
  return decode_list(text, ARRAY)
end

---@param value any
---@return string # as valid UTF-8
function values.as_text(value)
  local text = tostring(value)
  local pieces, from = {}, 1
  while true do
    local _, bad = utf8.len(text, from)
    pieces[#pieces + 1] = text:sub(from, bad and bad - 1 or -1)
    if not bad then return table.concat(pieces, "\u{FFFD}") end
    from = bad + 1
  end
end

---@param word string
---@return string? # nothing if it is to stay, as a time of day does
local function drop_position(word)
  return word:find "[%a%]]" and "" or nil
end

---@param host string
---@return string?
local function hide_host(host)
  return (host:find "%w%.%w" or host == "localhost") and "[address]" or nil
end

---@param problem string a handler's error
---@return string # without what would tell a player about the server
function values.public_error(problem)
  local text = problem:gsub("\nstack traceback:.*", ""):gsub('%[string "[^\n]-"%]:%d+: ', "")
    :gsub("%f[^%s\0](%S+):%d+: ", drop_position):gsub("%[[%x:.]*:[%x:.]*%]:%d+", "[address]")
    :gsub("%f[%w.-]([%w.-]+):%d+", hide_host):gsub("%f[%d]%d+%.%d+%.%d+%.%d+", "[address]")
  return values.as_text(text)
end

return values
