---@meta skyloom.private.crypt
-- The functions of `skynet.crypt`. Nothing here blocks.

---@alias skynet.Word string exactly 8 bytes

---@class skynet.crypt
local crypt = {}

---@param bytes string
---@return string
function crypt.base64encode(bytes) end

---Raises on a malformed text.
---@param text string
---@return string
function crypt.base64decode(text) end

---@param bytes string
---@return string text in lower case
function crypt.hexencode(bytes) end

---Raises on a malformed text, and on upper case.
---@param text string
---@return string
function crypt.hexdecode(text) end

---@param text string
---@return string digest 20 bytes
function crypt.sha1(text) end

---@param key string
---@param text string
---@return string digest 20 bytes
function crypt.hmac_sha1(key, text) end

---@param text string
---@param key string repeated as needed; not empty
---@return string
function crypt.xor_str(text, key) end

---DES in ECB mode.
---@param key skynet.Word
---@param text string
---@param padding? integer one of `crypt.padding`; by default `iso7816_4`
---@return string
function crypt.desencode(key, text, padding) end

---Raises on a bad length or bad padding.
---@param key skynet.Word
---@param text string
---@param padding? integer one of `crypt.padding`; by default `iso7816_4`
---@return string
function crypt.desdecode(key, text, padding) end

---8 bytes from the system's generator, never all zero.
---@return string
function crypt.randomkey() end

---The public key for a private one.
---This is Diffie-Hellman modulo 2^64 - 59.
---@param private skynet.Word
---@return string
function crypt.dhexchange(private) end

---The secret that both sides arrive at.
---@param public skynet.Word the other side's
---@param private skynet.Word
---@return string
function crypt.dhsecret(public, private) end

---Makes a key of 8 bytes from any text.
---@param text string
---@return string
function crypt.hashkey(text) end

---@param challenge skynet.Word
---@param secret skynet.Word
---@return string proof 8 bytes
function crypt.hmac64(challenge, secret) end

---@param challenge skynet.Word
---@param secret skynet.Word
---@return string proof 8 bytes
function crypt.hmac64_md5(challenge, secret) end

---The same as `hmac64(hashkey(text), key)`.
---@param key skynet.Word
---@param text string
---@return string
function crypt.hmac_hash(key, text) end

return crypt
