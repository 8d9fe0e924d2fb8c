---@meta skynet.socketdriver
-- Sockets without coroutines, for gates. Nothing here blocks: outcomes come as "socket" messages, which `unpack` reads.
-- Where a host and a port are taken, "host:port" or "[v6]:port" alone will do.

---@alias skynet.SocketData string|string[]|lightuserdata a pointer is followed by its size, and is consumed

local driver = {}

---Raises "Listen error".
---@param host string
---@param port? integer
---@param backlog? integer
---@return integer id
function driver.listen(host, port, backlog) end

---@param host string
---@param port? integer
---@return integer id
function driver.connect(host, port) end

---@param descriptor integer
---@return integer id
function driver.bind(descriptor) end

---Makes this service the owner, and starts or resumes receiving.
---@param id integer
function driver.start(id) end

---@param id integer
---@param if_owner? boolean do nothing if another service has started the socket since
function driver.pause(id, if_owner) end

---Closes after sending what is queued.
---@param id integer
function driver.close(id) end

---Closes at once.
---@param id integer
function driver.shutdown(id) end

---@param id integer
function driver.nodelay(id) end

---Sends or queues, whole and in order.
---@param id integer
---@param data skynet.SocketData
---@param size? integer
---@return boolean open
function driver.send(id, data, size) end

---As `send`, but only when no ordinary data waits.
---@param id integer
---@param data skynet.SocketData
---@param size? integer
---@return boolean open
function driver.lsend(id, data, size) end

---@param host? string
---@param port? integer
---@return integer id
function driver.udp(host, port) end

driver.udp_listen = driver.udp

---@param host string
---@param port? integer
---@return integer id
function driver.udp_dial(host, port) end

---@param id integer
---@param host string
---@param port? integer
function driver.udp_connect(id, host, port) end

---@param id integer
---@param to string the `from` of a datagram
---@param data skynet.SocketData
---@param size? integer
---@return boolean open
function driver.udp_send(id, to, data, size) end

---@param from string
---@return string ip
---@return integer port
function driver.udp_address(from) end

---Holds up the whole service while the system's resolver works.
---@param host string
---@return string[] ips
function driver.resolve(host) end

---The text is a listener's ip, an accepted peer's address, or the cause of an error. A datagram's sender comes last.
---@param message lightuserdata
---@param size integer
---@return integer kind 1 data, 2 opened, 3 closed, 4 accepted, 5 error, 6 datagram, 7 output warning
---@return integer id
---@return integer number the size, the port, the new id or the KiB
---@return any content a pointer that the receiver must free, or text
---@return string? from
function driver.unpack(message, size) end

---@return table[] # a row for each socket of the node: its `id`, owner's `address`, `type`, `peer` and byte counts
function driver.info() end

---@param bytes string 1 to 4
---@return integer # their big-endian value
function driver.header(bytes) end

---@return userdata buffer for a connection's input
function driver.buffer() end

---Adds a data event's bytes, and frees them.
---@param buffer userdata
---@param pool any unused
---@param data lightuserdata
---@param size integer
---@return integer unread
function driver.push(buffer, pool, data, size) end

---@param buffer userdata
---@param pool any
---@param size integer
---@return string? bytes nil if there are too few
---@return integer unread
function driver.pop(buffer, pool, size) end

---@param buffer userdata
---@param pool any nil only tests for a line
---@param separator string
---@return any line
---@return integer unread
function driver.readline(buffer, pool, separator) end

---@param buffer userdata
---@param pool any
---@return string
function driver.readall(buffer, pool) end

---@param buffer userdata
function driver.clear(buffer) end

---Frees a pointer.
---@param data lightuserdata
---@param size? integer
function driver.drop(data, size) end

---@param bytes string
---@return lightuserdata copy
---@return integer size
function driver.str2p(bytes) end

return driver
