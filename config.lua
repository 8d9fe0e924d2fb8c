-- A small text game: `make run`, then `nc 127.0.0.1 8888` in other terminals. docs/config.md lists every key.
luaservice = "./examples/caves/?.lua"
start = "main"

-- The game's own settings, which it reads with skynet.getenv.
host = "127.0.0.1"
port = 8888
