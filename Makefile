.PHONY: run test drill soak limits valgrind lint dist dist-check fuzz native login endless mmo mmo-cluster arena
.PHONY: bench bench-players bench-failover bench-netcode bench-rooms

# The text game of config.lua.
run:
	cargo run --release -- config.lua

test:
	cargo test --workspace

# make drill [SEED=number] [ROUNDS=5] [STORE=mysql]; needs etcd, mariadbd and redis-server.
drill:
	cargo test --test drill -- --ignored --nocapture long_form

# make soak [MINUTES=30] [SEED=number] [NODE=path/to/skyloom]; needs Linux.
soak:
	$(if $(NODE),,cargo build --release)
	SKYLOOM="$(or $(NODE),$(CARGO_TARGET_DIR)/release/skyloom)" cargo test --test soak -- --ignored --nocapture long_form

# make limits [NODE=path/to/skyloom]; needs python3, prlimit, the tests' servers, and 5 GB of memory.
limits:
	$(if $(NODE),,cargo build --release)
	tests/limits/run --node $(or $(NODE),target/release/skyloom)
	bench/proportion --node $(or $(NODE),target/release/skyloom)

# make valgrind [CASES=shared/]; needs valgrind.
valgrind:
	VALGRIND=true cargo test --test cases -- $(CASES)

# Needs luacheck and lua-language-server.
lint:
	cargo fmt --all --check
	cargo clippy --workspace --all-targets -- -D warnings
	cargo fmt --manifest-path bench/rollback/Cargo.toml --check
	cargo clippy --manifest-path bench/rollback/Cargo.toml --target-dir target/bench-rollback --all-targets -- -D warnings
	luacheck --quiet .
	lua-language-server --check . --checklevel Warning --logpath target/lua-language-server

# Writes the archive to target/dist; needs python3.
CARGO_TARGET_DIR ?= target
dist:
	cargo build --release --locked
	packaging/archive "$(CARGO_TARGET_DIR)/release/skyloom" "$(CARGO_TARGET_DIR)/dist"

# Installs the last commit from the archive and with `cargo install --git`, and plays a new game with each.
dist-check:
	packaging/check

# make bench [SKYNET=path/to/skynet] [WORKLOADS="call ring"]; needs python3, wrk, Redis and MariaDB.
# With SKYNET, it rewrites the tables and the chart of docs/performance.md.
bench:
	cargo build --release
	bench/compare --node target/release/skyloom $(if $(SKYNET),--skynet $(SKYNET) --write-docs) $(WORKLOADS)

bench-players:
	cargo build --release --bin skyloom --example load_bot
	bench/players --node target/release/skyloom --bot target/release/examples/load_bot

# Needs etcd, mariadbd and redis-server.
bench-failover:
	cargo bench --bench failover

bench-netcode:
	cargo bench --manifest-path bench/rollback/Cargo.toml --target-dir target/bench-rollback
	cargo run --release --example arena_bench

bench-rooms:
	cargo build --release --bin skyloom --example room_bot
	bench/rooms --node target/release/skyloom --bot target/release/examples/room_bot

native:
	cargo build --release -p leaderboard
	$(CC) -shared -fPIC -O2 -Icrates/module/include examples/native/dice.c -o target/release/libdice.so
	cargo run --release -- examples/native/config.lua

login:
	cargo run --release -- examples/login/config.lua

endless:
	cargo run --release -- examples/endless/config.lua

mmo:
	cargo run --release -- examples/mmo/config.lua

# Needs etcd, MariaDB and Redis.
mmo-cluster:
	examples/mmo/cluster/run

arena: examples/arena/node_modules/.package-lock.json
	cargo run --release -- examples/arena/config.lua

examples/arena/node_modules/.package-lock.json: examples/arena/package-lock.json
	@command -v npm >/dev/null || { echo "The arena needs npm, to install Lua for the browser: apt install npm"; exit 1; }
	cd examples/arena && npm ci --ignore-scripts --no-audit --no-fund

# Runs each parser's fuzz target for SECONDS; needs cargo-fuzz.
SECONDS ?= 300
fuzz:
	for target in $$(cargo fuzz list --fuzz-dir .fuzz); do \
	  cargo fuzz run --fuzz-dir .fuzz --sanitizer none $$target -- -max_total_time=$(SECONDS) || exit; \
	done
