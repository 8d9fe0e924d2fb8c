-- Hashes, ciphers and text codings. Nothing here blocks.
---@class skynet.crypt
local crypt = require "skyloom.private.crypt"

---The last argument of `desencode` and `desdecode`.
crypt.padding = { iso7816_4 = 0, pkcs7 = 1 }

return crypt
