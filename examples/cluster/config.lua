-- Both nodes of `examples/cluster/run`, which sets these variables.
luaservice = "./examples/cluster/?.lua"
start = "$NODE"
bank_address = "127.0.0.1:$BANK_PORT"
cluster_secret = "$CLUSTER_SECRET"
