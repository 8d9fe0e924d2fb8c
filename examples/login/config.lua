-- `make login`: a login server, a gate, an agent for each player, and a client that plays a round against them.
luaservice = "./examples/login/?.lua"
lua_path = "./examples/login/?.lua"
start = "main"

login_port = 8001
gate_port = 8002
play_a_round = true -- and then stop
