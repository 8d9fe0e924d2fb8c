-- Reads heads and bodies through a read function. What is refused gives false, a status and the cause; what the read
-- function raises passes through. Everything here blocks.
local codec = require "skyloom.private.http.codec"
local Link = require "skyloom.private.http.link"

---@alias http.Framing integer|"chunked"|nil a body's length, or nil if it is not stated
---@alias http.Pieces fun(): string|false|nil, integer?, string? gives nil after the last

local TOO_LARGE <const> = "the body passes its limit"

local incoming = {}

---Leaves bytes that belong to the next message for the next read, if the read function is one of ours.
---@param read http.Read
---@param bytes string
local function give_back(read, bytes)
  local link = bytes ~= "" and Link.behind[read]
  if link then link:unread(bytes) end
end

---Reads until the head may be whole, or has reached a power of two, as its limit is. Parsing it again after each of
---many small reads would take quadratic time.
---@param read http.Read
---@param input string
---@return string
local function extend_head(read, input)
  local pieces, size, tail, has_begun, mark = { input }, #input, input, input:find "[^\r\n]", 1
  while mark <= size do mark = 2 * mark end
  repeat
    local piece = read()
    pieces[#pieces + 1], size, tail = piece, size + #piece, tail:sub(-2) .. piece
    has_begun = has_begun or piece:find "[^\r\n]"
  until size >= mark or has_begun and tail:find "\n\r?\n"
  return table.concat(pieces)
end

---@param read http.Read
---@param parse function `codec.parse_request` or `codec.parse_response`
---@param input string what has been read so far
---@return any ... what `parse` gives
function incoming.head(read, parse, input)
  while true do
    local header, framing, rest, version, first_word, second_word = parse(input)
    if header ~= nil then return header, framing, rest, version, first_word, second_word end
    input = input == "" and read() or extend_head(read, input)
  end
end

---@param read http.Read
---@param input string
---@param header http.Header gets the trailer's fields
---@param limit integer
---@param by_chunk boolean give each chunk whole, and apply the limit to each
---@return http.Pieces
local function chunks(read, input, header, limit, by_chunk)
  local decoder, consumed, done = codec.dechunker(by_chunk and math.maxinteger or limit), 0, false
  return function()
    local parts, size = {}, 0
    while not done do
      if consumed == #input then input, consumed = read(), 0 end
      local data, progress, stop = codec.dechunk(decoder, input, consumed, by_chunk)
      if not data then return false, progress, stop --[[@as string]] end
      consumed, size = progress, size + #data
      if size > limit then return false, 413, TOO_LARGE end
      if data ~= "" then parts[#parts + 1] = data end
      if type(stop) == "string" then
        done = true
        give_back(read, input:sub(consumed + 1))
        local ok, status, cause = codec.parse_fields(stop, header)
        if not ok then return false, status, cause end
      end
      if stop and size > 0 then return table.concat(parts) end
    end
  end
end

---@param read http.Read
---@param input string
---@param length integer? nil for a body that the connection's end ends
---@return http.Pieces
local function plain_pieces(read, input, length)
  local left = length or math.maxinteger
  return function()
    local piece = input
    input = ""
    if piece == "" and left > 0 then
      local ok, result = pcall(read)
      if not ok then
        local link = Link.behind[read]
        if length or link and not link.ended then error(result, 0) end
        left = 0
      end
      piece = ok and result or ""
    end
    if #piece > left then
      give_back(read, piece:sub(left + 1))
      piece = piece:sub(1, left)
    end
    left = left - #piece
    return piece ~= "" and piece or nil
  end
end

---Gives a body piece by piece. Only a chunk has a limit, since only a chunk is gathered.
---@param read http.Read
---@param framing http.Framing
---@param input string what came with the head
---@param header http.Header
---@param limit integer
---@return http.Pieces
function incoming.pieces(read, framing, input, header, limit)
  if framing == "chunked" then return chunks(read, input, header, limit, true) end
  return plain_pieces(read, input, framing --[[@as integer?]])
end

---Gives a whole body.
---@param read http.Read
---@param framing http.Framing
---@param input string what came with the head
---@param header http.Header
---@param limit integer
---@return string|false body
---@return integer? status
---@return string? cause
function incoming.body(read, framing, input, header, limit)
  if framing == "chunked" then
    local body, status, cause = chunks(read, input, header, limit, false)()
    return body == nil and "" or body --[[@as string|false]], status, cause
  elseif framing then
    if framing > limit then return false, 413, TOO_LARGE end
    if #input == framing then return input end
    if #input < framing then return input .. read(framing - #input) end
    give_back(read, input:sub(framing + 1))
    return input:sub(1, framing --[[@as integer]])
  end
  local parts, size = {}, 0
  for piece in plain_pieces(read, input) do
    parts[#parts + 1], size = piece, size + #piece
    if size > limit then return false, 413, TOO_LARGE end
  end
  return table.concat(parts)
end

return incoming
