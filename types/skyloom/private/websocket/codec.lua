---@meta skyloom.private.websocket.codec

local codec = {}

---@param limit integer for a message
---@return userdata decoder
function codec.decoder(limit) end

---@param decoder userdata
---@param input? string
---@return string|false|nil payload of a whole message or a control frame; nil until one has come; false for a fault
---@return integer opcode or the fault's close code
---@return string cause of the fault
function codec.decode(decoder, input) end

---@param opcode integer
---@param payload string
---@param mask? integer|boolean true for a random one
---@return string frame
function codec.encode(opcode, payload, mask) end

---@return string # a `Sec-WebSocket-Key`
function codec.new_key() end

---@param key any
---@return string? # its `Sec-WebSocket-Accept`; nil if it is not a key
function codec.accept_key(key) end

return codec
