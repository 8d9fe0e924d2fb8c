---@meta skyloom.private.gateway.output
-- From values to a socket that is not encrypted.

local output = {}

---Sends its other arguments as one message. Raises, and sends nothing, if JSON cannot hold them in `limit` bytes.
---@param id integer
---@param is_websocket any
---@param limit integer
function output.send(id, is_websocket, limit, ...) end

return output
