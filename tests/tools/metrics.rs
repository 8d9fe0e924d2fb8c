//! Prometheus metrics. Those of rooms are tested beside the rooms.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;

use crate::support::metrics::{Metrics, value_in};
use crate::support::servers::{http, reserved_port};
use crate::support::{Folder, PATIENCE, Process, ROOT, eventually, is_installed, skip};

/// Runs each line that it is sent as Lua, and answers "ok".
const MAIN: &str = r#"
skynet, socket = require "skynet.manager", require "skynet.socket"
skynet.start(function()
  local listener, _, port = socket.listen("127.0.0.1", 0)
  socket.start(listener, function(id)
    socket.start(id)
    for line in socket.readline, id do
      if not line then break end
      socket.write(id, select(2, pcall(assert(load(line .. " return 'ok'")))) .. "\n")
    end
    socket.close(id)
  end)
  print("orders on port " .. port)
end)"#;

const WORKER: &str = r#"
local skynet = require "skynet"
skynet.start(function()
  skynet.dispatch("lua", function(_, _, code) skynet.retpack(load(code)()) end)
end)"#;

struct Game {
    metrics: Metrics,
    port: u16,
    node: Process,
    folder: Folder,
}

impl Game {
    fn start(folder: Folder, config: &str) -> Game {
        let folder = folder
            .with("config.lua", format!("thread = 2 metrics = '127.0.0.1:0' {config}"))
            .with("service/main.lua", MAIN)
            .with("service/worker.lua", WORKER);
        let node = folder.start();
        let port = node.await_output(r"orders on port (\d+)\n").parse().unwrap();
        Game { metrics: Metrics::of(&node), port, node, folder }
    }

    /// Gives the connection, still open.
    #[track_caller]
    fn run(&self, code: &str) -> TcpStream {
        let mut stream = connect(self.port);
        stream.write_all(format!("{}\n", code.replace('\n', " ")).as_bytes()).unwrap();
        let mut answer = [0; 1024];
        let count = stream.read(&mut answer).unwrap();
        assert_eq!(String::from_utf8_lossy(&answer[..count]), "ok\n", "{}", self.node.output());
        stream
    }
}

fn connect(port: u16) -> TcpStream {
    let stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    stream
}

fn rest_of(mut stream: TcpStream) -> String {
    let mut text = String::new();
    stream.read_to_string(&mut text).unwrap();
    text
}

fn of_workers(name: &str) -> String {
    format!("{name}{{service=\"worker\"}}")
}

#[test]
fn services_are_summed_by_name_and_keep_their_counts_when_they_end() {
    let game = Game::start(Folder::new(), "");
    let value = |name| game.metrics.value(&of_workers(name));
    game.run("a, b = skynet.newservice 'worker', skynet.newservice 'worker'");
    let (messages, heap) = (value("skyloom_service_messages_total"), value("skyloom_service_heap_bytes"));
    assert_eq!([value("skyloom_services"), value("skyloom_service_launches_total")], [2.0, 2.0]);

    game.run("for _ = 1, 500 do skynet.call(a, 'lua', '') skynet.call(b, 'lua', '') end");
    assert_eq!(value("skyloom_service_messages_total"), messages + 1000.0);
    game.run("skynet.call(a, 'lua', 'kept = (\"x\"):rep(8 << 20)')");
    assert!(value("skyloom_service_heap_bytes") > heap + 4e6);
    let timers = game.metrics.value("skyloom_timers");
    game.run("for _ = 1, 1000 do skynet.timeout(1 << 30, print) end");
    assert!(game.metrics.value("skyloom_timers") > timers + 900.0);

    // No scrape comes between these messages and the end.
    game.run("for _ = 1, 99 do skynet.call(a, 'lua', '') end skynet.kill(a) skynet.kill(b)");
    game.metrics.await_value(&of_workers("skyloom_service_heap_bytes"), |bytes| bytes == 0.0);
    let total =
        game.metrics.await_value(&of_workers("skyloom_service_messages_total"), |count| count >= messages + 1100.0);
    assert!(total <= messages + 1102.0, "a service's end counts as one message, and no more: {total}");
    assert_eq!([value("skyloom_services"), value("skyloom_service_launches_total")], [0.0, 2.0]);
}

#[test]
fn no_counter_falls_while_services_and_sockets_come_and_go() {
    let game = Game::start(Folder::new(), "");
    game.run(
        "skynet.fork(function() for _ = 1, 1000 do
            local worker = skynet.newservice 'worker' skynet.call(worker, 'lua', '') skynet.kill(worker)
        end end)",
    );
    let mut earlier = game.metrics.page();
    while value_in(&earlier, &of_workers("skyloom_service_launches_total")) != Some(1000.0) {
        game.run("");
        let page = game.metrics.page();
        let counters = earlier.lines().filter(|line| line.contains("_total") && !line.starts_with('#'));
        for (series, value) in counters.map(|line| line.rsplit_once(' ').unwrap()) {
            assert!(value_in(&page, series).unwrap() >= value.parse().unwrap(), "{series} fell from {value}:\n{page}");
        }
        earlier = page;
    }
}

#[test]
fn sockets_are_counted_and_their_bytes_outlive_them() {
    let game = Game::start(Folder::new(), "");
    let kinds =
        || ["listener", "tcp", "udp"].map(|kind| game.metrics.value(&format!("skyloom_sockets{{kind=\"{kind}\"}}")));
    let totals = || {
        ["accepts", "received_bytes", "sent_bytes"]
            .map(|name| game.metrics.value(&format!("skyloom_socket_{name}_total")))
    };
    assert_eq!((kinds(), totals()), ([1.0, 0.0, 0.0], [0.0; 3]));
    let code = "socket.udp(print, '127.0.0.1', 0)";
    let (open, sent) = (game.run(code), code.len() as f64 + 1.0);
    assert_eq!((kinds(), totals()), ([1.0, 1.0, 1.0], [1.0, sent, 3.0]));
    drop((open, game.run("")));
    game.metrics.await_value("skyloom_sockets{kind=\"tcp\"}", |count| count == 0.0);
    assert_eq!(totals(), [2.0, sent + 1.0, 6.0]);

    let deaf = TcpListener::bind("127.0.0.1:0").unwrap();
    game.run(&format!(
        "socket.write(socket.open('127.0.0.1', {}), ('x'):rep(32 << 20))",
        deaf.local_addr().unwrap().port()
    ));
    assert!(game.metrics.value("skyloom_socket_queued_bytes") > 1e6);
}

#[test]
fn entities_and_their_calls_and_commits_are_counted() {
    let hero = "local Hero = require 'skyloom.entity'.define('hero', { state = { gold = 0 } })
        function Hero.command:earn() self.state.gold = self.state.gold + 1 end
        function Hero.command:steal() error 'no' end
        function Hero.command:nap() require 'skynet'.sleep(1000) end
        return Hero";
    let game = Game::start(Folder::new().with("lualib/hero.lua", hero), "entities = 'hero'");
    let calls = |outcome| game.metrics.value(&format!("skyloom_entity_calls_total{{outcome=\"{outcome}\"}}"));
    game.metrics.await_value("skyloom_entity_shards", |shards| shards == 256.0);
    assert_eq!(game.metrics.value("skyloom_entities"), 0.0);
    game.run(
        "local entity = require 'skyloom.entity'
        for id = 1, 7 do entity.ref('hero', id):earn() end
        for id = 1, 2 do local hero = entity.ref('hero', id) assert(not pcall(hero.steal, hero)) end
        local hero = entity.ref('hero', 3, { timeout_ms = 20 }) assert(not pcall(hero.nap, hero))",
    );
    assert_eq!(["ok", "refused", "timeout", "busy", "failed"].map(calls), [7.0, 2.0, 1.0, 0.0, 0.0]);
    assert_eq!(game.metrics.value("skyloom_entities"), 7.0);
    assert!(game.metrics.value("skyloom_entity_commits_total{outcome=\"ok\"}") >= 7.0);
    assert_eq!(game.metrics.value("skyloom_entity_commits_total{outcome=\"failed\"}"), 0.0);
    assert!(game.metrics.value("skyloom_entity_commit_seconds_total") > 0.0);
}

#[test]
fn it_answers_while_every_worker_is_stuck_and_shows_who_is() {
    let game = Game::start(Folder::new(), "thread = 1");
    game.run(
        "os.execute 'mkfifo pipe' local worker = skynet.newservice 'worker'
        skynet.send(worker, 'lua', 'io.open(\"pipe\"):read()') for _ = 1, 5 do skynet.send(worker, 'lua', '') end",
    );
    game.metrics.await_value(&of_workers("skyloom_service_running_seconds"), |seconds| seconds > 0.3);
    assert!(game.metrics.value(&of_workers("skyloom_service_busy_seconds_total")) > 0.3);
    assert_eq!(game.metrics.value(&of_workers("skyloom_service_mailbox_messages")), 5.0);
    game.metrics.await_value("skyloom_workers", |workers| workers == 2.0);
    fs::write(game.folder.path().join("pipe"), "\n").unwrap();
    game.metrics.await_value(&of_workers("skyloom_service_mailbox_messages"), |count| count == 0.0);
}

#[test]
fn names_past_the_limit_share_one_label() {
    let names = (1..=300).map(|number| format!("worker{number}")).chain(["long".repeat(26)]);
    let game = Game::start(names.fold(Folder::new(), |it, name| it.with(&format!("service/{name}.lua"), WORKER)), "");
    game.run("skynet.newservice(('long'):rep(26))");
    assert_eq!(game.metrics.value("skyloom_services{service=\"all others\"}"), 1.0);
    game.run("for number = 1, 300 do skynet.newservice('worker' .. number) end");
    let page = game.metrics.page();
    let launches = page.lines().filter_map(|line| line.strip_prefix("skyloom_service_launches_total{service=\""));
    assert_eq!(launches.clone().count(), 256);
    let workers = launches.filter(|line| line.starts_with("worker") || line.starts_with("all others"));
    assert_eq!(workers.map(|line| line.rsplit_once(' ').unwrap().1.parse::<f64>().unwrap()).sum::<f64>(), 301.0);
}

#[test]
fn snax_services_and_those_of_skynet_service_have_their_own_names() {
    let folder =
        Folder::new().with("snax/bank.lua", "function init() end").with("snax/shop.lua", "function init() end");
    let game = Game::start(folder, "snax = './snax/?.lua'");
    game.run(
        "local snax = require 'skynet.snax'
        snax.newservice 'bank' snax.newservice 'bank' snax.uniqueservice 'shop'
        require 'skynet.service'.new('clock', function() require 'skynet'.start(function() end) end)",
    );
    let page = game.metrics.page();
    let count = |name: &str| value_in(&page, &format!("skyloom_services{{service=\"{name}\"}}"));
    assert_eq!(["bank", "shop", "clock"].map(count), [2.0, 1.0, 1.0].map(Some), "{page}");
    assert_eq!(["snaxd", "service_cell"].map(count), [None; 2]);
}

#[test]
fn promtool_accepts_the_page_whatever_services_are_called() {
    if !is_installed("promtool") {
        return skip("promtool_accepts_the_page_whatever_services_are_called", "promtool");
    }
    let game = Game::start(Folder::new(), "");
    game.run(r#"pcall(skynet.newservice, 'a"},b="\\\255\1')"#);
    let page = game.metrics.page();
    assert_eq!(
        value_in(&page, "skyloom_service_launches_total{service=\"a\\\"},b=\\\"\\\\\u{fffd}\u{1}\"}"),
        Some(1.0),
        "{page}"
    );
    let path = game.folder.path().join("page");
    fs::write(&path, page).unwrap();
    let mut promtool = Command::new("promtool");
    Process::spawn_with_input(promtool.args(["check", "metrics"]), File::open(path).unwrap()).wait().expect(0, &[]);
}

#[test]
fn the_docs_list_exactly_the_metrics_that_are_served() {
    let game = Game::start(Folder::new(), "");
    let (page, docs) = (game.metrics.page(), fs::read_to_string(format!("{ROOT}/docs/metrics.md")).unwrap());
    let served: Vec<_> = page.lines().filter_map(|line| line.strip_prefix("# TYPE ")?.split(' ').next()).collect();
    let listed = docs.lines().filter_map(|line| line.strip_prefix("| `")?.split(['`', '{']).next());
    assert_eq!(served, listed.collect::<Vec<_>>());
    assert!(value_in(&page, "process_resident_memory_bytes") > Some(1e6));
    game.run("local start = os.clock() repeat until os.clock() > start + 0.1");
    assert!(game.metrics.value("process_cpu_seconds_total") >= 0.05);
}

#[test]
fn bad_slow_and_surplus_requests_are_refused() {
    let game = Game::start(Folder::new(), "");
    let port = game.metrics.port;
    let exchange = |request: &str| {
        let mut stream = connect(port);
        stream.write_all(request.as_bytes()).unwrap();
        rest_of(stream)
    };
    assert_eq!(http(port, "GET /", ""), Some((404, "the metrics are at /metrics\n".into())));
    assert_eq!(http(port, "POST /metrics", "x").unwrap().0, 405);
    assert_eq!(http(port, "GET /metrics?x=1", "").unwrap().0, 200);
    assert!(exchange("HEAD /metrics HTTP/1.1\r\n\r\n").ends_with("close\r\n\r\n"));
    assert!(exchange("\x16\x03\x01").starts_with("HTTP/1.1 400 "));
    assert!(exchange(&format!("GET /{}", "x".repeat(9000))).starts_with("HTTP/1.1 431 "));
    assert!(exchange(&format!("GET / HTTP/1.1\r\n{}\r\n", "a: b\r\n".repeat(65))).starts_with("HTTP/1.1 431 "));

    let silent: Vec<_> = (0..20).map(|_| connect(port)).collect();
    let statuses: Vec<_> = silent.into_iter().map(|stream| rest_of(stream)[9..12].to_owned()).collect();
    let count = |status| statuses.iter().filter(|it| *it == status).count();
    assert!(count("503") >= 4 && count("408") >= 1 && count("503") + count("408") == 20, "{statuses:?}");
    assert!(eventually(PATIENCE, || http(port, "GET /metrics", "").filter(|(status, _)| *status == 200)).is_some());
}

#[test]
fn a_key_of_the_games_own_does_not_stop_it() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let (taken, own) = (taken.local_addr().unwrap(), reserved_port());
    let listen = format!("require 'skynet'.sleep(10) require 'skynet.socket'.listen('127.0.0.1', {own})");
    for (value, start, problem) in [
        ("true".into(), "", "the config key metrics is not an address"),
        ("'statsd'".into(), "", "the config key metrics is not an address"),
        ("'http://game:secret@127.0.0.1:1/push'".into(), "", "the config key metrics is not an address"),
        (format!("'{taken}'"), "", "cannot listen on"),
        (format!("'localhost:{own}'"), &*listen, "cannot listen on"),
    ] {
        let main = format!("require 'skynet'.start(function() {start} print 'it runs' end)");
        let folder = Folder::new().with("config.lua", format!("metrics = {value}")).with("service/main.lua", main);
        let node = folder.start();
        node.await_output("it runs\n");
        node.await_output(&format!("no metrics are served: {problem}"));
        node.signal(libc::SIGTERM);
        let ended = node.wait();
        ended.expect(0, &[]);
        assert!(!ended.output.contains("secret"));
    }
}
