---@meta client.socket
-- Plain sockets for test clients. `connect`, `send` and `usleep` hold up the whole service and its worker.

local socket = {}

---Raises on failure.
---@param ip string
---@param port integer
---@return integer descriptor
function socket.connect(ip, port) end

---@param descriptor integer
---@param bytes string
function socket.send(descriptor, bytes) end

---@param descriptor integer
---@return string? bytes nil if none have come yet, and "" once the peer has closed
function socket.recv(descriptor) end

---@param descriptor integer
---@param sides "r"|"w"|"rw"
function socket.shutdown(descriptor, sides) end

---@param descriptor integer
function socket.close(descriptor) end

---@param microseconds integer
function socket.usleep(microseconds) end

---The end of standard input stops the node.
---@return string? line nil if none has been typed
function socket.readstdin() end

return socket
