---@meta skyloom.private.http.codec
-- The parsers give nothing while they lack input; and false, a status (nil if the peer does not speak HTTP) and the
-- cause for what they refuse.

local codec = {}

---@param input string
---@return http.Header header
---@return http.Framing framing
---@return string rest
---@return integer minor_version
---@return string method
---@return string url
function codec.parse_request(input) end

---@param input string
---@return http.Header header
---@return http.Framing framing
---@return string rest
---@return integer minor_version
---@return integer status
function codec.parse_response(input) end

---@param lines string they end with an empty one
---@param header http.Header gets the fields
---@return boolean ok
---@return integer? status
---@return string? cause
function codec.parse_fields(lines, header) end

---@param limit integer for the whole body
---@return userdata decoder
function codec.dechunker(limit) end

---@param decoder userdata
---@param input string
---@param consumed integer how much of the input to skip
---@param by_chunk boolean stop at a chunk's end
---@return string|false data
---@return integer consumed
---@return string|true|nil stop true at a chunk's end, and the trailer at the body's
function codec.dechunk(decoder, input, consumed, by_chunk) end

---Raises if the name or the value would break out of its line.
---@param lines string
---@param name any
---@param value any
---@return string lines
function codec.add_field(lines, name, value) end

---@param method string
---@param path string spaces and control characters are escaped
---@param lines string
---@param body string
---@return string
function codec.request(method, path, lines, body) end

---@param status integer
---@param lines string
---@param body? string its length is stated
---@param head_only? boolean
---@return string
function codec.response(status, lines, body, head_only) end

return codec
