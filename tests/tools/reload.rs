//! `skyloom reload` and `--watch`. The rules of a reload are in `cases/reload/`.

use std::fs;

use crate::support::{Folder, Process};

const CONFIG: &str = "start = 'main'\nluaservice = './?.lua'\nlua_path = './lib/?.lua'\n";
/// Logs each new text of the module, and how many it has seen.
const MAIN: &str = r#"
local skynet = require "skynet"
local text = require("greeting").text
local last, seen = nil, 0
local function look()
  if text() ~= last then
    last, seen = text(), seen + 1
    skynet.error(("text %d is %s"):format(seen, last))
  end
  skynet.timeout(1, look)
end
skynet.start(look)
"#;

fn greeting(text: &str) -> String {
    format!("return {{ text = function() return '{text}' end }}")
}

fn game() -> Folder {
    Folder::new().with("config.lua", CONFIG).with("main.lua", MAIN).with("lib/greeting.lua", greeting("one"))
}

#[test]
fn reload_takes_names_and_paths_and_reports_failures() {
    let game = game();
    let node = game.start();
    node.await_output("text 1 is one");

    let game = game.with("lib/greeting.lua", greeting("two"));
    game.run_with(&["reload", "greeting"]).expect(0, &["reloaded ./lib/greeting.lua in 1 service"]);
    node.await_output("text 2 is two");

    let game = game.with("lib/greeting.lua", "return {");
    game.run_with(&["reload", "lib/greeting.lua"]).expect(1, &["nothing has changed", "greeting.lua:1:"]);
    game.run_with(&["reload", "skynet"]).expect(1, &["skynet is built in"]);
    game.run_with(&["reload"]).expect(1, &["MODULE"]);
    game.run_with(&["reload", "--timeout-ms", "0", "main"]).expect(1, &["100..=600000"]);

    // A path means what it does where the command runs.
    let game = game.with("lib/greeting.lua", greeting("three")).with("main.lua", MAIN.replace("%d is", "%d is now"));
    let arguments = ["reload", "--node", &node.id().to_string(), "greeting.lua", "main"];
    let ended = Process::spawn(game.command().current_dir(game.path().join("lib")).args(arguments)).wait();
    ended.expect(0, &["reloaded ./lib/greeting.lua, ./main.lua in 1 service"]);
    node.await_output("text 3 is now three");
}

#[test]
fn watch_follows_each_way_of_saving() {
    let game = game().with("lib/unused.lua", "return 1");
    let node = Process::spawn(game.command().args(["--watch", "config.lua"]));
    let (lib, file) = (game.path().join("lib"), game.path().join("lib/greeting.lua"));
    node.await_output("text 1 is one");

    fs::write(lib.join("unused.lua"), "return 2").unwrap();
    fs::write(&file, greeting("written")).unwrap();
    node.await_output("text 2 is written");

    fs::write(lib.join("greeting.new"), greeting("renamed")).unwrap();
    fs::rename(lib.join("greeting.new"), &file).unwrap();
    node.await_output("text 3 is renamed");

    fs::write(&file, "return {").unwrap();
    node.await_output(r"nothing has changed:\s+./lib/greeting.lua:1:");

    fs::rename(&file, lib.join("greeting.lua~")).unwrap();
    fs::write(&file, greeting("backed up")).unwrap();
    node.await_output("text 4 is backed up");

    fs::remove_dir_all(&lib).unwrap();
    let game = game.with("lib/greeting.lua", greeting("in a new folder"));
    node.await_output("text 5 is in a new folder");
    let _game = game.with("lib/greeting.lua", greeting("still watched"));
    node.await_output("text 6 is still watched");
    assert!(!node.output().contains("unused"), "{}", node.output());
}

#[test]
fn watch_may_follow_the_config() {
    let game = game();
    let node = Process::spawn(game.command().args(["config.lua", "--watch"]));
    node.await_output("text 1 is one");
    let _game = game.with("lib/greeting.lua", greeting("two"));
    node.await_output("text 2 is two");
}

#[test]
fn a_reload_succeeds_though_nobody_reads_its_report() {
    let game = game();
    let node = game.start();
    node.await_output("text 1 is one");
    let game = game.with("lib/greeting.lua", greeting("two"));
    let (_, closed_pipe) = std::io::pipe().unwrap();
    let ended = game.command().args(["reload", "greeting"]).stdout(closed_pipe).output().unwrap();
    assert!(ended.status.success(), "{ended:?}");
    node.await_output("text 2 is two");
}
