-- `make native` builds the two services into target/release, and runs this.
luaservice = "./examples/native/?.lua"
cpath = "./target/release/lib?.so"
start = "main"
