start = "main"

-- The game's own settings, which it reads with skynet.getenv. Only this machine can reach 127.0.0.1.
host = "127.0.0.1"
port = 8888
