//! `skyloom test`. What passes is in `fixtures/tested_game`; here is what must fail, and what the command prints.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::time::Duration;
use std::{fs, thread};

use crate::support::{Ended, Folder, Process, ROOT};

/// One line, so that a test's first line is the file's second.
const PRELUDE: &str = "local skynet, test = require 'skynet.manager', require 'skyloom.test'\n";
const NEXT_TEST: &str = "\ntest('the next', function() test.equal(1, 1) end)";
/// For tests that pass, on a busy machine too.
const PATIENT: &str = "--timeout-ms=25000";

fn game(tests: &str) -> Folder {
    Folder::new()
        .with("config.lua", "thread = 2")
        .with("service/shop.lua", include_str!("../fixtures/tested_game/service/shop.lua"))
        .with("lualib/farm.lua", include_str!("../fixtures/tested_game/lualib/farm.lua"))
        .with("test/a_test.lua", format!("{PRELUDE}{tests}"))
}

/// Runs a test with that body, which must fail with those texts, and then one that must pass.
#[track_caller]
fn fails(body: &str, texts: &[&str]) -> Ended {
    let ended = game(&format!("test('the bad', function() {body} end){NEXT_TEST}")).run_with(&["test"]);
    ended.expect(1, texts);
    ended.expect(1, &["FAIL test/a_test.lua: the bad", "ok    the next", "1 passed, 1 failed, 0 skipped"]);
    ended
}

fn run_fixture(file: &str) -> Ended {
    let folder = Path::new(ROOT).join("tests/fixtures/tested_game");
    Process::spawn(Folder::new().command().current_dir(folder).args(["test", PATIENT, file])).wait()
}

#[test]
fn checks_and_hooks_work() {
    run_fixture("test/checks_test.lua")
        .expect(0, &["skip  a test can leave (not today)", "7 passed, 0 failed, 2 skipped"]);
}

#[test]
fn a_test_may_replace_the_functions_of_skynet() {
    run_fixture("test/stand_ins_test.lua").expect(0, &["2 passed, 0 failed, 0 skipped"]);
}

#[test]
fn time_is_virtual() {
    run_fixture("test/time_test.lua").expect(0, &["10 passed, 0 failed, 0 skipped"]);
}

#[test]
fn entities_follow_virtual_time() {
    run_fixture("test/entities_test.lua").expect(0, &["3 passed, 0 failed, 0 skipped"]);
}

#[test]
fn lockstep_follows_virtual_time() {
    run_fixture("test/lockstep_test.lua").expect(0, &["2 passed, 0 failed, 0 skipped"]);
}

#[test]
fn a_failure_shows_its_place_its_values_and_only_its_own_log() {
    let folder = game(
        "test('quiet', function() skynet.error 'hushed' print 'muted' end)
        test('loud', function() skynet.error 'logged' print 'printed \\27[2J' io.write 'written\\n'
          test.equal({ bag = { 'axe' } }, { bag = { 'bow' } }, 'the bag')
        end)",
    );
    let ended = folder.run_with(&["test"]);
    let place = "test/a_test.lua:4: the bag: the tables differ at bag[1]";
    ended.expect(1, &["ok    quiet", "FAIL  loud", place, "expected: \"bow\"", "actual:   \"axe\"", "stack traceback"]);
    ended.expect(1, &["] logged", "printed \\u{1b}[2J", "written", "1 passed, 1 failed"]);
    ["hushed", "muted", "skyloom_tester.lua"].iter().for_each(|text| ended.expect_no(text));
    folder.run_with(&["test", "--verbose", "--filter", "qui"]).expect(0, &["hushed", "muted", "1 passed, 0 failed"]);
}

#[test]
fn an_error_without_a_place_is_given_one() {
    fails("assert(false)", &["test/a_test.lua:2: assertion failed!"]);
    fails("error { code = 7 }", &["test/a_test.lua:2: it raised { code = 7 }"]);
}

#[test]
fn a_flood_of_log_is_cut() {
    let body = "for line = 1, 1000 do skynet.error('line ' .. line .. '.') end error 'drowned'";
    fails(body, &["earlier lines are left out", "line 1000."]).expect_no("line 700.");
    fails("test.set_timeout(300) while true do skynet.error 'again' end", &["is running at test/a_test.lua:2"]);
}

#[test]
fn an_uncaught_error_fails_the_test_in_which_it_happens() {
    let uncaught = ["uncaught error in :", "(snlua shop): ./service/shop.lua:5: out of eggs"];
    fails("skynet.send(skynet.newservice 'shop', 'lua', 'buy', 'eggs')", &uncaught);
    fails("test.expect_error 'milk' skynet.send(skynet.newservice 'shop', 'lua', 'buy', 'eggs')", &uncaught);
    fails("skynet.fork(function() test.equal(1, 2) end)", &["uncaught error in", "expected: 2"]);
    fails("test.expect_error 'milk'", &["expected an uncaught error that contains \"milk\", but there was none"]);
}

#[test]
fn an_entitys_uncaught_error_fails_the_test() {
    let folder = game("test('floods', function() require('skyloom.entity').ref('farm', 3):flood() end)");
    let ended = folder.with("config.lua", "entities = 'farm'").run_with(&["test", PATIENT]);
    ended.expect(1, &["uncaught error in", "farm 3 is flooded"]);
}

#[test]
fn errors_are_found_whatever_the_logs_format() {
    let tests = "test('forks', function() skynet.fork(error, 'spilt') end)
        test('logs', function() require('skyloom.log').error('failed', { error = debug.traceback 'torn' }) end)";
    let ended = game(tests).with("config.lua", "log_json_lines = true").run_with(&["test"]);
    ended.expect(1, &["(snlua skyloom_tester): spilt", "(snlua skyloom_tester): ERROR failed", "0 passed, 2 failed"]);
}

#[test]
fn a_hang_tells_who_waits_where() {
    let body = "local shop = skynet.newservice 'shop' test.set_timeout(300)\n skynet.call(shop, 'lua', 'wait')";
    let test = ["has not finished in 300 ms of real time", "the test is waiting", "test/a_test.lua:3: in"];
    fails(body, &test).expect(1, &["(snlua shop) is waiting", "./service/shop.lua:8: in"]);
}

#[test]
fn a_hang_among_endless_timers_ends_too() {
    fails("test.set_timeout(300) while true do skynet.sleep(1) end", &["has not finished in 300 ms"]);
}

#[test]
fn a_loop_tells_where_it_runs() {
    fails("test.set_timeout(300) while true do end", &["is running at test/a_test.lua:2"]);
    let body = "local shop = skynet.newservice 'shop' test.set_timeout(1000) skynet.call(shop, 'lua', 'spin')";
    fails(body, &["(snlua shop) is running at ./service/shop.lua:9"]);
}

#[test]
fn losing_the_node_fails_one_test() {
    fails("skynet.exit()", &["the service that runs the tests was ended"]);
    fails("skynet.abort()", &["the node was stopped, as by skynet.abort"]);
    fails("os.exit(0)", &["the node's process ended (exit status: 0)"]);
    fails("local me = coroutine.running() skynet.fork(skynet.killthread, me) skynet.wait()", &["coroutine was killed"]);
}

#[test]
fn a_failing_hook_fails_its_test() {
    let tests = "test.before_each(function() error 'no table' end) test.after_each(function() error 'no broom' end)
        test('dines', function() error 'it dined' end)";
    let ended = game(tests).run_with(&["test"]);
    ended.expect(1, &["no table", "no broom", "0 passed, 1 failed"]);
    ended.expect_no("it dined");
}

#[test]
fn a_file_that_does_not_load_fails_and_the_rest_run() {
    let folder = game("test('broken', function(")
        .with("test/b_test.lua", format!("{PRELUDE}{NEXT_TEST} error 'late'"))
        .with("test/c_test.lua", PRELUDE)
        .with("test/d_test.lua", format!("{PRELUDE}test.skip 'no server'"))
        .with("test/deep/e_test.lua", format!("{PRELUDE} require 'near' require 'far' {NEXT_TEST}"))
        .with("test/deep/near.lua", "")
        .with("test/far.lua", "");
    let texts = ["FAIL test/a_test.lua: (loading the file)", "test/a_test.lua:2:", "test/b_test.lua:3: late"];
    let ended = folder.run_with(&["test"]);
    ended.expect(1, &texts);
    ended.expect(1, &["the file declares no tests", "(no server)", "1 passed, 3 failed, 1 skipped"]);
    folder.run_with(&["test", "test/deep"]).expect(0, &["1 passed, 0 failed"]);
}

#[test]
fn hidden_files_are_run_only_by_name() {
    let folder = game(NEXT_TEST).with("test/._a_test.lua", "\0").with("test/.old/b_test.lua", "error 'old'");
    // An editor's lock on a file that is being changed.
    symlink("nowhere", folder.path().join("test/.#a_test.lua")).unwrap();
    folder.run_with(&["test", PATIENT]).expect(0, &["1 passed, 0 failed"]);
    folder.run_with(&["test", PATIENT, "."]).expect(0, &["1 passed, 0 failed"]);
    folder.run_with(&["test", PATIENT, "test/.old"]).expect(1, &["b_test.lua:1: old"]);
    symlink("nowhere", folder.path().join("test/c_test.lua")).unwrap();
    folder.run_with(&["test"]).expect(1, &["cannot look for tests in test/c_test.lua: No such file"]);
}

#[test]
fn the_end_of_a_node_is_seen_while_a_program_that_it_left_prints() {
    // The program ends when its output is closed.
    fails(
        "os.execute 'while echo x; do sleep 0.01; done &' os.exit(3)",
        &["the node's process ended (exit status: 3)"],
    );
}

#[test]
fn each_file_has_a_fresh_node() {
    let tests = "test('claims', function() skynet.setenv('claimed', 1) end)";
    game(tests).with("test/b_test.lua", format!("{PRELUDE}{tests}")).run_with(&["test"]).expect(0, &["2 passed"]);
}

#[test]
fn nothing_to_run_is_a_failure() {
    let folder = game(NEXT_TEST).with("bad.lua", "thread = 0").with("lost.lua", "entities = 'barn'");
    folder.run_with(&["test", "spec"]).expect(1, &["cannot look for tests in spec: No such file"]);
    folder.run_with(&["test", "service"]).expect(1, &["no tests: service has no file named *_test.lua"]);
    folder.run_with(&["test", "--filter=last"]).expect(1, &["no test has 'last' in its name"]);
    folder.run_with(&["test", "--config=bad.lua"]).expect(1, &["bad.lua:1: thread must be"]);
    folder.run_with(&["test", "--config=lost.lua"]).expect(1, &["the node stopped:", "barn"]);
    folder.run_with(&["test", "--timeout-ms=0"]).expect(1, &["1..=3600000"]);
}

#[test]
fn the_games_store_files_and_ports_are_left_alone() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let at = server.local_addr().unwrap();
    let alone = "entities = 'farm' daemon = 'game.pid' logger = 'game.log' control_socket = 'game.sock'";
    let clustered = format!(
        "{alone} entity_store = 'mysql://game@{at}/game' etcd = 'http://{at}' entity_cache = 'redis://{at}'
        entity_address = '{at}' readiness = '{at}' metrics = '{at}' entity_weight = 0"
    );
    let tests = "test('harvests', function() local farm = require('skyloom.entity').ref('farm', 1)
        farm:harvest() test.equal(farm:look().crops, 1) end)";
    for config in [alone, &clustered] {
        let folder = game(tests).with("config.lua", config).with("tmp/kept", "");
        let temporary = folder.path().join("tmp");
        Process::spawn(folder.command().args(["test", PATIENT]).env("TMPDIR", &temporary))
            .wait()
            .expect(0, &["1 passed"]);
        let mut names: Vec<_> = fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().file_name()).collect();
        names.sort();
        assert_eq!(names, ["config.lua", "lualib", "service", "test", "tmp"]);
        assert_eq!(fs::read_dir(temporary).unwrap().count(), 1);
    }
    assert!(server.accept().is_err(), "a test has connected to the game's servers");
}

#[test]
fn a_slow_peer_does_not_make_time_jump() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    thread::spawn(move || {
        let (mut peer, _) = server.accept().unwrap();
        peer.read_exact(&mut [0]).unwrap();
        thread::sleep(Duration::from_millis(100));
        peer.write_all(b"late\n").unwrap();
    });
    let tests = format!(
        "test('waits', function()
          local socket, has_timed_out = require 'skynet.socket', false
          skynet.timeout(6000, function() has_timed_out = true end)
          local id = socket.open('127.0.0.1', {port})
          socket.write(id, '?')
          test.equal({{ socket.readline(id), has_timed_out }}, {{ 'late', false }})
        end)"
    );
    game(&tests).run_with(&["test", PATIENT]).expect(0, &["1 passed"]);
}

#[test]
fn a_signal_leaves_nothing_behind() {
    let tests = "test('first', function() test.equal(1, 1) end) test('stuck', function() skynet.wait() end)";
    let folder = game(tests).with("tmp/kept", "");
    let temporary = folder.path().join("tmp");
    let process = Process::spawn(folder.command().args(["test", PATIENT]).env("TMPDIR", &temporary));
    process.await_output("ok +first");
    process.signal(libc::SIGTERM);
    process.wait().expect(1, &["interrupted in test/a_test.lua: stuck"]);
    assert_eq!(fs::read_dir(temporary).unwrap().count(), 1);
}
