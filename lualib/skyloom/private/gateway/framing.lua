-- Messages within a stream of bytes, for the gateway and its client: after a length on TCP, or in WebSocket frames.
local codec = require "skyloom.private.websocket.codec"
local driver = require "skynet.socketdriver"

local decode, encode, pack, sub, unpack = codec.decode, codec.encode, string.pack, string.sub, string.unpack

local TEXT <const> = 1
local POOL <const> = true

---@class skyloom.Framing
---@field decoder userdata|false a WebSocket's
---@field buffer userdata? TCP's, only while it has input that is not one whole message
---@field size integer? of the TCP message whose length has been read

local framing = { TEXT = TEXT, CLOSE = 8, PING = 9, PONG = 10 }

---Takes more input, if any.
---@param self skyloom.Framing
---@param limit integer for TCP; a decoder has its own
---@param bytes? string
---@return string|false|nil payload nil until more has come, and false if the stream is bad
---@return integer? opcode
---@return string? cause
function framing.next(self, limit, bytes)
  if self.decoder then return decode(self.decoder, bytes) end
  local buffer = self.buffer
  if bytes then
    local size = #bytes - 4
    if not buffer and size > 0 and size <= limit and unpack(">I4", bytes) == size then return sub(bytes, 5), TEXT end
    buffer = buffer or driver.buffer()
    self.buffer = buffer
    driver.push(buffer, POOL, driver.str2p(bytes))
  end
  if not buffer then return nil end
  local size = self.size
  if not size then
    local header, unread = driver.pop(buffer, POOL, 4)
    if not header then
      self.buffer = unread > 0 and buffer or nil
      return nil
    end
    size = unpack(">I4", header)
    if size > limit then return false, nil, "a message passes its limit" end
  end
  local payload = size == 0 and "" or driver.pop(buffer, POOL, size)
  self.size = not payload and size or nil
  return payload, TEXT
end

---@param self skyloom.Framing
---@param text string
---@param is_masked? boolean as a client's frames are
---@return string
function framing.wrap(self, text, is_masked)
  return self.decoder and encode(TEXT, text, is_masked) or pack(">s4", text)
end

return framing
