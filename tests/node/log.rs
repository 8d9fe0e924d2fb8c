//! The stock logger's formats and rotation.

use std::fs;

use serde_json::{Value, json};

use crate::support::Folder;

fn game(config: &str, body: &str) -> Folder {
    crate::game(config, &format!("local log = require 'skyloom.log'\n{body}"))
}

/// Some 4.3 MiB, in numbered lines.
const FLOOD: &str = "for i = 1, 4300 do log.info(('x'):rep(1000), { i = i }) end";

fn numbers(text: &str) -> Vec<u32> {
    text.lines().filter_map(|line| Some(line.rsplit_once(" i=")?.1.parse().unwrap())).collect()
}

#[test]
fn with_json_on_every_line_is_json() {
    let body = r#"log.warn('low', { gold = 3 })
        skynet.error('{"level":"error"}\n\255')
        require 'skynet.core'.send('.logger', skynet.PTYPE_TEXT, 0, '{"level":"error"}')
        skynet.fork(error, 'broken') skynet.yield()"#;
    for file in [None, Some("log")] {
        let config = format!("log_json_lines, log_rotate_mb, logger = true, 'big', '{}'", file.unwrap_or_default());
        let game = game(&config, body);
        let ended = game.run();
        ended.expect(0, &[]);
        let text = file.map_or(ended.output, |name| fs::read_to_string(game.path().join(name)).unwrap());
        let lines: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).expect(line)).collect();
        let find = |start| lines.iter().find(|line| line["message"].as_str().unwrap().starts_with(start)).expect(start);
        assert_eq!((&find("low")["level"], &find("low")["fields"]), (&json!("warn"), &json!({ "gold": 3 })));
        assert!(find("broken")["message"].as_str().unwrap().contains("\nstack traceback"));
        assert_eq!(find("log_rotate_mb is ignored")["service"], ":00000000");
        let forged: Vec<_> = lines.iter().filter(|line| line["message"].as_str().unwrap().starts_with('{')).collect();
        assert!(forged.len() == 2 && forged.iter().all(|line| line["level"].is_null()), "{text}");
    }
}

#[test]
fn rotation_keeps_the_newest_files_with_every_line_whole() {
    let game = game("logger, log_rotate_mb, log_rotate_keep = 'log', 1, 3", FLOOD).with("log", "old\n".repeat(100_000));
    game.run().expect(0, &[]);
    let files = ["log.3", "log.2", "log.1", "log"].map(|name| fs::read_to_string(game.path().join(name)).unwrap());
    assert!(files[..3].iter().all(|text| ((1 << 20) - 1100..=1 << 20).contains(&text.len()) && text.ends_with('\n')));
    let kept = numbers(&files.concat());
    // The first file began with what an earlier run had left.
    assert!((500..700).contains(&kept[0]), "{}", kept[0]);
    assert_eq!(kept, (kept[0]..=4300).collect::<Vec<_>>());
    assert!(!game.path().join("log.4").exists());
}

#[test]
fn a_log_that_cannot_be_rotated_loses_nothing() {
    let blocked = game("logger, log_rotate_mb, log_rotate_keep = 'log', 1, 1", FLOOD).with("log.1/in_the_way", "");
    let linked = game("logger, log_rotate_mb = 'log', 1", FLOOD).with("elsewhere", "");
    std::os::unix::fs::symlink("elsewhere", linked.path().join("log")).unwrap();
    for (game, complaints) in [(blocked, &["cannot rotate the log"][..]), (linked, &[])] {
        game.run().expect(0, complaints);
        assert_eq!(numbers(&fs::read_to_string(game.path().join("log")).unwrap()), (1..=4300).collect::<Vec<_>>());
    }
}

#[test]
fn a_games_own_keys_of_the_same_names_do_not_stop_it() {
    let config = "log_level, log_file, log_path = 3, 'own.log', 'no/such/folder'
        log_json_lines, log_rotate_mb, log_rotate_keep = 'yes', '100M', 0";
    let other = "require 'skyloom.log' require 'skynet'.start(function() end)";
    let game =
        game(config, "skynet.newservice 'other' log.debug 'hidden' log.info('level', skynet.getenv 'log_level')");
    let game = game.with("service/other.lua", other);
    let ignored = ["log_json_lines is ignored", "log_rotate_mb is ignored, since '100M'", "log_rotate_keep is ignored"];
    let ended = game.run();
    ended.expect(0, &ignored);
    ended.expect(0, &["] INFO level value=\"3\"\n"]);
    assert!(ended.output.matches("ignores log_level").count() == 1 && !ended.output.contains("hidden"));
    game.run_with(&["check", "config.lua"]).expect(0, &ignored);
}
