---@meta skyloom.private.dns
-- DNS packets. Nothing here blocks.

local packets = {}

---@class skynet.DnsReply
---@field [integer] string the addresses
---@field ttl integer seconds
---@field code integer 0 for success, 3 for a name that does not exist, and others for a server's failure
---@field truncated boolean

---@param text string
---@return 4|6|nil # nil if it is not an IP address
function packets.ip_version(text) end

---@param name string
---@param ipv6? boolean
---@return string? query with a random id; nil if `name` is not a host name
function packets.query(name, ipv6) end

---@param query string
---@param packet string
---@return skynet.DnsReply? # nil unless `packet` is a well-formed reply to `query`
function packets.reply(query, packet) end

return packets
