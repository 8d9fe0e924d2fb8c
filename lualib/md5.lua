-- A file and not a native library, so that a game's own `md5.lua` can come first on `lua_path`.
return (require "md5.core")
