//! The limits of the commands and of the process that no test of a feature goes past.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::SocketAddr;
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::Command;
use std::thread;
use std::time::Duration;

use socket2::{Domain, Socket, Type};

use crate::site::{READY, game};
use crate::support::ports::reserved_port;
use crate::support::{Folder, Process, await_some, await_true, eventually, output_of};

fn start(game: &Folder) -> (Process, String) {
    let node = game.start();
    node.await_output(READY);
    let id = node.id().to_string();
    (node, id)
}

#[test]
fn a_config_may_not_fill_the_memory() {
    game("text = ('x'):rep(257 << 20)", "").run().expect(1, &["the config needs over 256 MiB"]);
}

#[test]
fn check_leaves_out_deep_folders() {
    let path = |levels: usize| format!("lualib/{}broken.lua", "d/".repeat(levels - 1));
    let game = game("lua_path = 'lualib/?.lua'", "").with(&path(33), "if");
    game.run_with(&["check"]).expect(0, &["0 warnings"]);
    game.with(&path(32), "if").run_with(&["check"]).expect(0, &[&path(32), "1 warning"]);
}

#[test]
#[ignore = "makes 200,001 files"]
fn check_warns_of_a_crowded_folder() {
    let game = game("lua_path = 'lualib/?.lua'", "").with("lualib/unnamed.lua", "if");
    (0..200_000).for_each(|number| drop(File::create(game.path().join(format!("lualib/{number}"))).unwrap()));
    game.run_with(&["check"]).expect(0, &["holds over 200000 files"]);
}

#[test]
#[ignore = "reads 256 MiB"]
fn check_reports_a_file_that_is_too_large() {
    let head = [b"\x1bLuaT\0\x19\x93\r\n\x1a\n\x04\x08\x08", &0x5678_i64.to_ne_bytes()[..], &370.5_f64.to_ne_bytes()];
    // A function that claims 2^30 instructions.
    let greedy = [&head.concat()[..], b"\x01\x80\x80\x80\0\x01\x02\x04\0\0\0\x80"].concat();
    let game = game("lua_path = 'lualib/?.lua'", "").with("lualib/greedy.lua", greedy);
    File::create(game.path().join("lualib/huge.lua")).unwrap().set_len((256 << 20) + 1).unwrap();
    game.run_with(&["check"]).expect(0, &["is over 256 MiB, too large to check", "needs over 2 GiB to compile"]);
}

#[test]
#[ignore = "holds 256 MiB"]
fn a_log_that_is_far_behind_drops_lines_and_counts_them() {
    let game = game("logger = 'pipe'", "for _ = 1, 300 do skynet.error(('x'):rep(1 << 20)) end");
    let pipe = game.path().join("pipe");
    output_of(Command::new("mkfifo").arg(&pipe));
    let node = game.start();
    let log = BufReader::new(File::open(pipe).unwrap());
    node.await_output(READY);
    let (mut written, mut dropped) = (0, 0);
    for line in log.lines().map(Result::unwrap) {
        written += usize::from(line.ends_with("xxx"));
        if let Some(count) = line.strip_suffix(" lines, because the log was 256 MiB behind") {
            dropped += count.rsplit(' ').next().unwrap().parse::<usize>().unwrap();
        }
        if written + dropped >= 300 {
            break;
        }
    }
    // The node's own lines about its start may be among the dropped.
    assert!((255..=258).contains(&written) && (300..310).contains(&(written + dropped)), "{written} and {dropped}");
}

#[test]
fn a_reload_takes_4096_modules_and_600_seconds() {
    let game = game("", "");
    let (_node, id) = start(&game);
    let names = (0..4097).map(|number| format!("m{number}"));
    let crowded = Process::spawn(game.command().args(["reload", "--node", &id]).args(names)).wait();
    crowded.expect(1, &["a reload takes at most 4096 modules"]);
    game.run_with(&["reload", "--node", &id, "--timeout-ms", "600001", "main"]).expect(1, &["100..=600000"]);
}

#[test]
fn top_cuts_a_long_label() {
    let game = game("", "skynet.register('.' .. ('x'):rep(300))");
    let (_node, id) = start(&game);
    let table = game.run_with(&["top", "--node", &id]);
    table.expect(0, &[&"x".repeat(180)]);
    assert!(!table.output.contains(&"x".repeat(200)), "{}", table.output);
}

#[test]
#[ignore = "waits for 30 s"]
fn a_tool_that_does_not_read_its_reply_is_cut_off() {
    let launch = "for number = 1, 3000 do skynet.name('.' .. number .. ('x'):rep(200), skynet.newservice 'idle') end";
    let game = game("control_socket = 'control'", launch);
    let game = game.with("service/idle.lua", "require 'skynet'.start(function() end)");
    let (node, _) = start(&game);
    let is_served = || node.threads_named("control-client") > 0;
    let mut stream = UnixStream::connect(game.path().join("control")).unwrap();
    writeln!(stream, r#"{{"version":"{}","request":"Sample"}}"#, env!("CARGO_PKG_VERSION")).unwrap();
    await_true("it is served", is_served);
    eventually(Duration::from_secs(45), || (!is_served()).then_some(())).expect("it is still served");
    let mut reply = String::new();
    stream.read_to_string(&mut reply).unwrap();
    assert!(reply.starts_with("{\"Ok\"") && !reply.ends_with('\n'), "{} bytes", reply.len());
}

#[test]
fn tests_have_limits_on_time_and_on_their_reports() {
    let run = |body: &str| {
        let source = format!(
            "local skynet, test = require 'skynet', require 'skyloom.test'\ntest('it', function()\n{body} end)"
        );
        game("", "").with("test/a_test.lua", source).run_with(&["test", "--timeout-ms=25000"])
    };
    run("test.advance(3650 * 86400 * 1000 + 1)").expect(1, &["315360000000"]);
    run("for _ = 1, 11 do test.advance(3650 * 86400 * 1000) end").expect(1, &["virtual time ends after 100 years"]);
    run("for _ = 1, 8 do skynet.fork(error, 'alas') end skynet.sleep(1)").expect(1, &["and 3 more uncaught errors"]);
    let wordy = run("error(('word\\n'):rep(100000))");
    wordy.expect(1, &["FAIL"]);
    assert!(wordy.output.matches("word\n").count() * 5 < 80 << 10, "{} bytes", wordy.output.len());
    game("", "").run_with(&["test", "--timeout-ms=3600001"]).expect(1, &["3600000"]);
}

#[test]
fn a_profile_keeps_the_end_of_a_long_path_and_reads_no_large_source() {
    let spin = "local M = {}\nfunction M.spin() while true do end end\nreturn M\n";
    let folder = format!("{}/{}", "a".repeat(100), "b".repeat(188));
    for (path, padding, frame) in [
        ("fits.lua".into(), (4 << 20) - spin.len(), "M.spin (fits.lua:2)".into()),
        ("large.lua".into(), (4 << 20) - spin.len() + 1, "called (large.lua:2)".into()),
        (format!("{folder}/long.lua"), 0, format!("called (aa/{}/long.lua:2)", "b".repeat(188))),
    ] {
        let game = game("", &format!("local called = dofile '{path}'.spin skynet.fork(function() called() end)"));
        let game = game.with(&path, spin.to_owned() + &" ".repeat(padding));
        let (_node, id) = start(&game);
        let profile = || {
            game.run_with(&["profile", "--node", &id, "--seconds", "0.2", "--output", "out.folded"]);
            fs::read_to_string(game.path().join("out.folded")).ok().filter(|stacks| stacks.contains(".lua:2)"))
        };
        let stacks = await_some("the loop is sampled", profile);
        assert!(stacks.contains(&format!(";{frame} ")), "no {frame} in {stacks}");
    }
}

#[test]
#[ignore = "reads 1 GiB"]
fn a_tool_refuses_a_reply_of_over_1_gib() {
    let folder = Folder::new();
    let listener = UnixListener::bind(folder.path().join("control")).unwrap();
    let tool =
        Process::spawn(folder.command().args(["reload", "--node", "./control", "--timeout-ms", "600000", "main"]));
    let (mut stream, piece) = (listener.accept().unwrap().0, vec![b' '; 1 << 20]);
    let sent = (0..1100).take_while(|_| stream.write_all(&piece).is_ok()).count();
    tool.wait().expect(1, &["over 1024 MiB"]);
    assert!((1024..1100).contains(&sent), "{sent} MiB");
}

#[test]
#[ignore = "waits for 5 s"]
fn a_scrape_that_is_not_read_is_cut_off() {
    let address = SocketAddr::from(([127, 0, 0, 1], reserved_port()));
    let launch = "for number = 1, 256 do skynet.newservice(('x'):rep(90) .. number) end";
    let game = (1..=256).fold(game(&format!("metrics = '{address}'"), launch), |game, number| {
        game.with(&format!("service/{}{number}.lua", "x".repeat(90)), "require 'skynet'.start(function() end)")
    });
    let (node, _) = start(&game);
    node.await_output("metrics are at");
    let scrape = |pause| {
        let mut socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
        // Otherwise the system's buffers would take the whole page.
        socket.set_recv_buffer_size(4096).and_then(|()| socket.set_tcp_mss(536)).unwrap();
        socket.connect(&address.into()).unwrap();
        socket.write_all(b"GET /metrics HTTP/1.1\r\n\r\n").unwrap();
        thread::sleep(Duration::from_secs(pause));
        let mut page = String::new();
        socket.read_to_string(&mut page).unwrap();
        let (head, body) = page.split_once("\r\n\r\n").unwrap();
        assert!(head.starts_with("HTTP/1.1 200"), "{head}");
        head.contains(&format!("Content-Length: {}\r\n", body.len()))
    };
    assert_eq!([scrape(0), scrape(10)], [true, false]);
}
