//! `skyloom check`. What it says of native libraries is in `libraries.rs`.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use regex::Regex;

use crate::game;
use crate::layouts::with_tree_at;
use crate::support::{BINARY, Folder, Process, ROOT};

/// The start function's `body` begins on line 3.
/// Asserts that the findings are just these, each given by its start, and that the status goes with them.
#[track_caller]
fn expect_findings(game: &Folder, expected: &[&str]) {
    let ended = game.run_with(&["check"]);
    let found: Vec<_> =
        ended.output.lines().filter(|it| it.starts_with("error: ") || it.starts_with("warning: ")).collect();
    let is_same =
        found.len() == expected.len() && found.iter().zip(expected).all(|(line, start)| line.starts_with(start));
    assert!(is_same, "expected {expected:#?}, but the output is:\n{}", ended.output);
    ended.expect(expected.iter().any(|line| line.starts_with("error")).into(), &[]);
}

#[test]
fn a_sound_game_passes_and_nothing_of_it_runs() {
    let mark = "io.open('ran', 'w')";
    let game =
        game("daemon = 'pid' logger = 'log' preload = 'preload.lua'", "require 'rules' require 'socket' require 'os'");
    let game = game.with("preload.lua", mark).with("lualib/rules/init.lua", mark);
    let ended = game.run_with(&["check", "--strict", "config.lua"]);
    assert_eq!(ended.output, "0 errors and 0 warnings in the config, 3 Lua files and 0 native libraries\n");
    ended.expect(0, &[]);
    assert_eq!(fs::read_dir(game.path()).unwrap().count(), 4, "it made a file");
}

#[test]
fn the_examples_pass() {
    for config in ["config.lua", "examples/endless/config.lua", "examples/login/config.lua"] {
        Process::spawn(Command::new(BINARY).current_dir(ROOT).args(["check", "--strict", config]))
            .wait()
            .expect(0, &[]);
    }
}

#[test]
fn warnings_fail_only_a_strict_check() {
    let game = game("", "if false then require 'lost' end");
    game.run_with(&["check"]).expect(0, &["0 errors and 1 warning in"]);
    game.run_with(&["check", "--strict"]).expect(1, &["0 errors and 1 warning in"]);
    game.run_with(&["check", "one", "two"]).expect(1, &["unexpected argument 'two'"]);
}

#[test]
fn a_config_that_does_not_run_is_the_only_finding() {
    expect_findings(&game("\nthread = = 2", "require 'lost'"), &["error: config.lua:2: unexpected symbol"]);
    expect_findings(&Folder::new(), &["error: cannot read the config config.lua"]);
}

#[test]
fn every_mistake_in_a_config_is_found_at_once() {
    let config = "thread = 0\nharbor = 2 master = '127.0.0.1:1'\nprefer_disk = 'queue'\ncluster_secret = 'short'\n\
        tls_verify = 'yes'\nlogger = 'no/log'\ndaemon = false\nluaservices = 'x' my_own_key = 1\n\
        lua_path = 'lib;lib\\\\?.lua; lib/?.lua'\npreload = 'lost.lua'\ncluster = 'nodes' certfile = 'lost.pem'\nstart = ''";
    expect_findings(
        &game(config, "").with("nodes", "db = 127.0.0.1:2528"),
        &[
            "warning: config.lua:7: daemon is the name of a file, here one called 'false'",
            "warning: config.lua:8: Skyloom does not read the key luaservices; was luaservice meant?",
            "warning: config.lua:9: the pattern ' lib/?.lua' of lua_path starts or ends with white space",
            "warning: config.lua:9: the pattern 'lib' of lua_path has no '?'",
            "warning: config.lua:9: the pattern 'lib\\?.lua' of lua_path has a backslash",
            "warning: config.lua:11: certfile names lost.pem, which does not exist",
            "warning: nodes:1: malformed number",
            "error: config.lua:1: thread must be a whole number",
            "error: config.lua:2: Skyloom does not join another node's harbor network",
            "error: config.lua:3: prefer_disk: 'queue' is not a built-in file",
            "error: config.lua:4: the config key cluster_secret must have at least 16 bytes",
            "error: config.lua:5: config key tls_verify must be true or false",
            "error: config.lua:6: logger names no/log, whose folder does not exist",
            "error: config.lua:10: there is no file 'lost.lua'",
            "error: config.lua:12: start is empty",
        ],
    );
}

#[test]
fn a_value_that_is_an_unset_name_is_doubted() {
    let config = "tls_verify = True\nstart = main\nkept = kept or 1 gone = nil\nlater = soon later = 1\n\
        if unset then end\ncleared = nil";
    expect_findings(
        &game(config, ""),
        &[
            "warning: config.lua:1: tls_verify stays unset, because True is read as a key that is not set",
            "warning: config.lua:2: start stays unset, because main",
        ],
    );
}

#[test]
fn skynets_other_services_count_only_if_the_game_names_them() {
    let game = with_tree_at(".", game("luaservice = 'service/?.lua;test/?.lua'", "skynet.newservice 'named'"));
    let files = ["service/dbg.lua", "service/own.lua", "test/named.lua", "test/other.lua"];
    expect_findings(
        &files.iter().fold(game, |game, file| game.with(file, "require 'lost'")),
        &["warning: service/own.lua:1: there is no module", "error: test/named.lua:1: there is no module"],
    );
}

#[test]
fn what_the_config_starts_must_be_there() {
    for (config, finding) in [
        ("start = 'lost 1 2'", "there is no Lua service 'lost' on luaservice"),
        ("logservice = 'snlua' logger = 'lost'", "there is no Lua service 'lost'"),
        ("logservice = 'snlua'", "snlua needs the name of a service"),
        ("logservice = 'lost'", "there is no native service 'lost' on cpath"),
        ("bootstrap = 'snlua lost'", "there is no Lua service 'lost'"),
        ("lualoader = 'lost.lua'", "there is no file 'lost.lua'"),
        ("daemon = 'service'", "daemon must name a file, and service is a folder"),
    ] {
        let game = game(config, "");
        expect_findings(&game, &[&format!("error: config.lua:1: {finding}")]);
        game.run().expect(1, &[]);
    }
}

#[test]
fn services_and_modules_are_followed_by_their_names() {
    let body = "skynet.newservice('shop', 1) skynet.uniqueservice(true, 'bank') skynet.launch('snlua', 'gate')
        if DEBUG then skynet.newservice 'cheats' end pcall(require, 'optional') skynet.newservice(NAME)
        local sx = require 'snax' sx.newservice 'ping' sx.globalservice 'pong'";
    let game = game("luaservice = 'service/?.lua;apps/?/init.lua' snax = 'snax/?.lua'", body)
        .with("lualib/snax.lua", "")
        .with("apps/shop/init.lua", "require 'stock' require 'shared'")
        .with("apps/shop/stock.lua", "require 'prices'\nlocal function later() require 'lazy' end")
        .with("lualib/shared.lua", "require 'shared' dofile 'data/items.lua'")
        .with("snax/ping.lua", "require 'stock'")
        .with("service/agent.lua", "require 'inventory'");
    expect_findings(
        &game,
        &[
            "warning: apps/shop/stock.lua:2: there is no module 'lazy'",
            "warning: service/agent.lua:1: there is no module 'inventory'",
            "warning: service/main.lua:4: there is no Lua service 'cheats'",
            "error: apps/shop/stock.lua:1: there is no module 'prices' on lua_path or lua_cpath",
            "error: lualib/shared.lua:1: there is no file 'data/items.lua'",
            "error: service/main.lua:3: there is no Lua service 'bank'",
            "error: service/main.lua:5: there is no snax service 'pong'",
            "error: snax/ping.lua:1: there is no module 'stock'",
        ],
    );
}

#[test]
fn a_game_that_changes_the_search_gets_the_benefit_of_the_doubt() {
    let game = game("preload = 'preload.lua'", "require 'a.rules' require 'lost'")
        .with("preload.lua", "package.path = ROOT .. '/deep/lib/?.lua'")
        .with("deep/lib/a/rules.lua", "return return");
    expect_findings(
        &game,
        &[
            "warning: deep/lib/a/rules.lua:1:",
            "warning: service/main.lua:3: there is no module 'lost' on lua_path or lua_cpath, though the search that preload.lua:1",
        ],
    );
}

#[test]
fn every_file_on_the_paths_is_compiled() {
    let long = "a_folder_whose_name_is_so_long/that_lua_would_cut_it_from_an_error/unused";
    let game = game("luaservice = 'first/?.lua;service/?.lua'", "require 'used' require 'old' require 'odd'")
        .with("first/main.lua", "((")
        .with("lualib/used.lua", "\n\nlocal = 1")
        .with("lualib/old.lua", b"\x1bLua\x53\0")
        .with("lualib/cut.lua", b"\x1bLua\x54\0")
        .with("lualib/odd.lua", b"\xef\xbb\xbf#!/bin/lua\r\n-- \xd3\xce\xcf\xb7\r\nlocal global <const> = 1")
        .with("lualib/wide.lua", b"\xff\xfex\0")
        .with("lualib/.hidden/copy.lua", "((")
        .with("lualib/new\nerror: line.lua", "((")
        .with(&format!("lualib/{long}.lua"), "\ngoto nowhere");
    symlink(".", game.path().join("lualib/circle")).unwrap();
    expect_findings(
        &game,
        &[
            "warning: first/main.lua:1: unexpected symbol",
            &format!("warning: lualib/{long}.lua:2: no visible label 'nowhere'"),
            "warning: lualib/cut.lua: bad binary format",
            "warning: lualib/new\\nerror: line.lua:1:",
            "warning: lualib/wide.lua: is in UTF-16",
            "error: lualib/old.lua: is bytecode of Lua 5.3; compile it with Lua 5.4",
            "error: lualib/used.lua:3: <name> expected near '='",
        ],
    );
}

#[test]
fn bytecode_of_this_lua_passes() {
    let game = game("", "io.open('service/main.lua', 'wb'):write(string.dump(load 'return 1')):close()");
    game.run().expect(0, &[]);
    assert!(fs::read(game.path().join("service/main.lua")).unwrap().starts_with(b"\x1bLua"));
    expect_findings(&game, &[]);
}

#[test]
fn features_that_are_not_offered_are_named_with_what_to_use() {
    let body = "require 'mqueue'\nrequire 'skynet.remotedebug'\nskynet.newservice 'cmaster'\n\
        local h = require 'skynet.harbor' h.connect(2) h.queryname 'A'\nmemory.jestat() other.jestat()";
    let game =
        with_tree_at(".", game("", body)).with("service/cmaster.lua", "").with("lualib/skynet/remotedebug.lua", "");
    expect_findings(
        &game,
        &[
            "warning: service/main.lua:6: harbor networks of several nodes are not offered; use skynet.cluster",
            "warning: service/main.lua:7: jemalloc's own figures and heap profiles are not offered",
            "error: service/main.lua:3: skynet.mqueue is not offered; use skynet.queue",
            "error: service/main.lua:4: the stepping debugger is not offered",
            "error: service/main.lua:5: harbor networks",
        ],
    );
    expect_findings(&self::game("lua_path = 'own/?.lua'", "require 'mqueue'").with("own/mqueue.lua", ""), &[]);
}

/// It tries every built-in module, and every function of the two modules that are offered in part.
#[test]
fn the_check_and_a_running_node_refuse_the_same_in_the_same_words() {
    let list = "for _, module in ipairs { 'skynet.memory', 'skynet.harbor' } do for name in pairs(require(module)) do
        print(('use require(%q).%s(2)'):format(module, name)) end end";
    let listed = game("", list).run().output;
    let mut uses: Vec<_> = listed.lines().filter_map(|line| line.strip_prefix("use ")).map(String::from).collect();
    // This one waits for as long as the node runs.
    uses.retain(|it| !it.contains("linkmaster"));
    let stems = |folder: &str| {
        let files = fs::read_dir(format!("{ROOT}/{folder}")).unwrap().map(|entry| entry.unwrap().path());
        files.filter(|it| it.is_file()).map(|it| (it.file_stem().unwrap().display().to_string(), it))
    };
    uses.extend(stems("lualib/skynet").map(|(name, _)| format!("require 'skynet.{name}'")));
    // Other services may open a port or the terminal, so only those that can refuse are started.
    let may_refuse = stems("service").filter(|(_, path)| fs::read_to_string(path).unwrap().contains("not_offered"));
    uses.extend(may_refuse.filter(|it| it.0 != "cdummy").map(|(name, _)| format!("skynet.newservice '{name}'")));

    let tries = uses.iter().map(|it| format!("try(function() {it} end)")).collect::<Vec<_>>().join("\n");
    let report = "function try(f) local ok, problem = pcall(f)
        if not ok then print(('main.lua:%d: %q'):format(debug.getinfo(f).linedefined, tostring(problem))) end end";
    let game = game("preload = 'try.lua' logger = 'log'", &tries).with("try.lua", report);
    let refusal = Regex::new(r#"(?m)^(?:\w+: service/)?main\.lua:(\d+): (?:[^\n]*(?:: |"))?(.* not offered[^"\\\n]*)"#);
    let refusals = |output: String| -> BTreeMap<String, String> {
        let found = refusal.as_ref().unwrap().captures_iter(&output);
        found.map(|it| (uses[it[1].parse::<usize>().unwrap() - 3].clone(), it[2].to_owned())).collect()
    };
    let running = refusals(game.run().output);
    assert!(running.len() >= 11, "{running:#?}");
    assert_eq!(refusals(game.run_with(&["check"]).output), running);
}

#[test]
fn the_files_that_are_replaced_in_a_tree_are_listed() {
    let config = "lua_path = 'skynet/lualib/?.lua' prefer_disk = 'lualib/md5.lua'";
    game(config, "").run_with(&["check"]).expect(0, &["note: skynet/ is taken for a Skynet tree"]);
    let game = with_tree_at("skynet", game(config, "")).with("skynet/lualib/extra.lua", "");
    let ended = game.with("skynet/luaclib/cjson.so", "").with("skynet/lualib/skynet.lua", "((").run_with(&["check"]);
    let replaced = "cservice/gate.so cservice/logger.so cservice/snlua.so luaclib/bson.so luaclib/client.so \
        luaclib/lpeg.so luaclib/ltls.so luaclib/md5.so luaclib/skynet.so luaclib/sproto.so lualib/compat10/socket.lua \
        lualib/http/url.lua lualib/loader.lua lualib/skynet/queue.lua lualib/skynet/socketchannel.lua \
        lualib/skynet.lua service/bootstrap.lua service/launcher.lua";
    let list = format!("in prefer_disk:\n  {}\nnote: ", replaced.replace(' ', "\n  "));
    ended.expect(
        0,
        &["note: skynet/ is a Skynet tree", &list, "Skyloom's own:\n  lualib/md5.lua\n0 errors and 0 warnings"],
    );
}
