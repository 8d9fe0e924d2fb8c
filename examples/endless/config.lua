-- `make endless`: the monitor reports a loop after one second, and ends it half a second later.
luaservice = "./examples/endless/?.lua"
start = "main"
endless_warn_ms = 1000
endless_kill_ms = 1500
