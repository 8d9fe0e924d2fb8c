-- Compiles sproto schemas. It is a file and not a native library, so that a game's own can come first on `lua_path`.
return { parse = require("skyloom.private.sproto").compile }
