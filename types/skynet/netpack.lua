---@meta skynet.netpack
-- Frames of a 2-byte big-endian length and a body, over skynet.socketdriver. Nothing here blocks.

local netpack = {}

---Reads a socket event. After the queue come nothing, or: "data", id, pointer, size; "more" (frames are queued);
---"open", id, address; "close", id; "error", id, text; "warning", id, kib; or "init", id, text, port.
---@param queue userdata? nil at first
---@param message lightuserdata
---@param size integer
---@return userdata queue
---@return any ...
function netpack.filter(queue, message, size) end

---@param queue userdata?
---@return integer? id nothing if no frame is queued
---@return lightuserdata frame which the caller must free or pass on
---@return integer size
function netpack.pop(queue) end

---@param queue userdata?
function netpack.clear(queue) end

---Adds the length. Raises above 65535 bytes.
---@param body string|lightuserdata a pointer is not freed
---@param size? integer
---@return lightuserdata frame
---@return integer size
function netpack.pack(body, size) end

---Copies a frame, and frees it.
---@param frame lightuserdata
---@param size integer
---@return string
function netpack.tostring(frame, size) end

return netpack
