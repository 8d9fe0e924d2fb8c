-- `make arena`
luaservice = "./examples/arena/?.lua"
lua_path = "./examples/arena/?.lua"
start = "keeper"

-- The game's own settings.
web_address = "127.0.0.1:8100"
replay_folder = "data/arena"
wasmoon_folder = "examples/arena/node_modules/wasmoon"
