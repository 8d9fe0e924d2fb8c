-- `make mmo`: one node on SQLite. `cluster/config.lua` adds what three nodes need.
luaservice = "./examples/mmo/?.lua"
lua_path = "./examples/mmo/?.lua"
start = "keeper"
entities = "player,zone,guild"
entity_store = "sqlite:data/mmo.db"

-- The game's own settings.
web_address = "127.0.0.1:8001"
tcp_address = "127.0.0.1:8011"
offer_ms = 60000
