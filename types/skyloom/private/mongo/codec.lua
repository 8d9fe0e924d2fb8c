---@meta skyloom.private.mongo.codec
-- MongoDB's documents and replies, and the sums of a SCRAM login. Nothing here blocks. What a server must not send
-- raises.

---@alias skyloom.MongoMechanism "SCRAM-SHA-1"|"SCRAM-SHA-256"

local codec = {}

---As `bson.encode`, but it also raises for a string that would add fields of its own to the document.
---@param fields table
---@return bson.Document
function codec.encode(fields) end

---As `bson.encode_order`, with the same check.
---@param ... any
---@return bson.Document
function codec.encode_order(...) end

---@param header string 16 bytes
---@return integer request_id
---@return integer size of the rest
function codec.read_header(header) end

---@param message string what follows the header
---@return table
function codec.decode_reply(message) end

---@return string
function codec.nonce() end

---@param message string the server's first
---@param own_nonce string
---@return string nonce
---@return string salt
---@return integer rounds
function codec.read_challenge(message, own_nonce) end

---It is slow by design.
---@param mechanism skyloom.MongoMechanism
---@param user string
---@param password string
---@param salt string
---@param rounds integer
---@return string
function codec.salt_password(mechanism, user, password, salt, rounds) end

---@param mechanism skyloom.MongoMechanism
---@param salted_password string
---@param conversation string
---@return string client_proof
---@return string server_proof
function codec.prove(mechanism, salted_password, conversation) end

return codec
