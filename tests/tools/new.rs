//! `skyloom new` and `skyloom sdk`. `packaging.rs` plays the games that they write.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use regex::Regex;
use walkdir::WalkDir;

use crate::support::{Folder, ROOT, is_skipped_without, output_of};

fn new_game(options: &[&str]) -> Folder {
    let game = Folder::new();
    game.run_with(&[&["new", "."], options].concat()).expect(0, &["skyloom test"]);
    game
}

/// Every entry, with a file's content.
fn contents(folder: &Path) -> BTreeMap<PathBuf, Option<String>> {
    let paths = WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().into_path());
    paths.map(|path| (path.strip_prefix(folder).unwrap().to_owned(), fs::read_to_string(&path).ok())).collect()
}

/// What lua-language-server finds, each as `FILE:LINE CODE`.
fn diagnoses(game: &Folder) -> Vec<String> {
    let logs = Folder::new();
    let done = Command::new("lua-language-server")
        .args(["--check", ".", "--checklevel", "Information", "--check_format=pretty", "--logpath"])
        .arg(logs.path())
        .current_dir(game.path())
        .output()
        .unwrap();
    let output =
        Regex::new("\x1b\\[[0-9;]*m").unwrap().replace_all(&String::from_utf8_lossy(&done.stdout), "").into_owned();
    assert!(output.contains("Diagnosis complete"), "{output}");
    let finding = Regex::new(r"(?s)([\w/.]+\.lua:\d+):\d+ \[\w+\].*? \(([a-z-]+)\)\n").unwrap();
    let mut found: Vec<_> =
        finding.captures_iter(&output).map(|parts| format!("{} {}", &parts[1], &parts[2])).collect();
    assert_eq!(found.is_empty(), done.status.success(), "{output}");
    found.sort();
    found
}

#[test]
fn an_editor_finds_a_new_game_clean_and_catches_wrong_arguments() {
    if is_skipped_without(&["lua-language-server"]) {
        return;
    }
    assert_eq!(diagnoses(&new_game(&["--native"])), [""; 0]);

    // The library has private modules of this name too.
    let own_module =
        "local settings = {}\n---@param on boolean\nfunction settings.set(on) print(on) end\nreturn settings\n";
    let planted = r#"local timer, stm = require "skyloom.timer", require "skynet.stm"
        timer.after("soon", print)
        stm.new(true)
        local settings = require "settings"
        settings.set(1)
    "#;
    let game = new_game(&[]).with("lualib/settings.lua", own_module).with("service/planted.lua", planted);
    assert_eq!(diagnoses(&game), [2, 3, 5].map(|line| format!("service/planted.lua:{line} param-type-mismatch")));
}

#[test]
fn the_annotations_are_the_whole_library_and_never_run() {
    let game = new_game(&[]);
    let written = contents(&game.path().join(".skyloom/lua"));
    for source in ["lualib", "types"] {
        for (path, text) in contents(&Path::new(ROOT).join(source)) {
            assert!(written.get(&path) == Some(&text), "{source}/{} differs", path.display());
        }
    }
    game.run_with(&["check", "--strict"]).expect(0, &[]);

    let main = r#"local skynet = require "skynet.manager"
        print("found", pcall(require, ".skyloom.lua.skyloom.json"), require "skyloom.json".encode { 1 })
        skynet.start(skynet.abort)
    "#;
    game.with(".skyloom/lua/skyloom/json.lua", "return {}")
        .with("service/main.lua", main)
        .with("config.lua", r#"lua_path = "./?.lua;./lualib/?.lua""#)
        .run()
        .expect(0, &["found\tfalse\t[1]"]);
}

#[test]
fn git_keeps_the_rust_sdk_and_not_what_is_rebuilt() {
    if is_skipped_without(&["git"]) {
        return;
    }
    let game = new_game(&["--native"]).with("target/release/libdice.so", "").with("data/skyloom.db", "");
    let git = |arguments: &[&str]| output_of(Command::new("git").args(arguments).current_dir(game.path()));
    git(&["init"]);
    let kept = git(&["ls-files", "--others", "--exclude-standard"]);
    for (path, is_kept) in
        [(".skyloom/rust/src/lib.rs", true), (".skyloom/lua", false), ("target/", false), ("data/", false)]
    {
        assert_eq!(kept.contains(path), is_kept, "{path}:\n{kept}");
    }
}

#[test]
fn new_makes_its_folder_and_leaves_other_files_alone() {
    let parent = Folder::new().with("old/notes.txt", "mine");
    parent.run_with(&["new", "games/my \"first\" $GAME"]).expect(0, &[]);
    parent.run_with(&["new", "old"]).expect(0, &[]);
    let mut old = contents(&parent.path().join("old"));
    assert_eq!(old.remove(Path::new("notes.txt")), Some(Some("mine".into())));
    assert!(old == contents(&parent.path().join("games/my \"first\" $GAME")));
}

#[test]
fn new_writes_nothing_if_anything_is_in_its_way() {
    let dangling = Folder::new();
    symlink("elsewhere", dangling.path().join("config.lua")).unwrap();
    for (folder, target, cause) in [
        (Folder::new().with("test/room_test.lua", "mine"), ".", "already has test/room_test.lua; nothing was written"),
        (dangling, ".", "already has config.lua;"),
        (new_game(&[]), ".", "README.md, config.lua, lualib/dice.lua and more;"),
        (Folder::new().with("test", "a file"), ".", "./test is not a folder"),
        (Folder::new().with("game", "a file"), "game", "game is not a folder"),
        (Folder::new(), "", "a value is required"),
    ] {
        let before = contents(folder.path());
        folder.run_with(&["new", target]).expect(1, &[cause]);
        assert!(contents(folder.path()) == before, "{cause}");
    }
}

#[test]
fn sdk_renews_its_own_folders_and_nothing_else() {
    let game = new_game(&["--native"]).with("service/room.lua", "-- mine").with(".skyloom/notes", "mine");
    let fresh = contents(game.path());
    let game =
        game.with(".skyloom/lua/gone.lua", "").with(".skyloom/lua/skynet.lua", "").with(".skyloom/rust/src/lib.rs", "");
    let ended = game.run_with(&["sdk"]);
    ended.expect(0, &[]);
    assert!(!ended.output.contains(".luarc.json"), "{}", ended.output);
    assert!(contents(game.path()) == fresh);
}

#[test]
fn sdk_joins_a_game_that_was_not_made_by_new() {
    let reference = new_game(&["--native"]);
    let same = |game: &Folder, path: &str| contents(&game.path().join(path)) == contents(&reference.path().join(path));
    let game = Folder::new();
    game.run_with(&["sdk"]).expect(0, &[]);
    assert!(same(&game, ".luarc.json") && same(&game, ".skyloom/lua") && !game.path().join(".skyloom/rust").exists());
    game.run_with(&["sdk", "--native"]).expect(0, &[]);
    assert!(same(&game, ".skyloom"));

    for name in [".luarc.json", ".luarc.jsonc"] {
        let game = Folder::new().with(name, "{}");
        game.run_with(&["sdk"]).expect(0, &[name, r#"Add ".skyloom/lua" to its "workspace.library""#]);
        assert_eq!(fs::read_to_string(game.path().join(name)).unwrap(), "{}");
        assert_eq!(fs::read_dir(game.path()).unwrap().count(), 2);
    }
}

#[test]
fn sdk_refuses_what_it_did_not_write() {
    let game = Folder::new().with(".skyloom/rust/mine.rs", "mine");
    let before = contents(game.path());
    game.run_with(&["sdk"]).expect(1, &[".skyloom/rust was not written by Skyloom"]);
    game.run_with(&["sdk", "missing"]).expect(1, &["missing is not a folder"]);
    assert!(contents(game.path()) == before);
}

#[test]
fn a_native_game_that_is_not_built_says_so() {
    new_game(&["--native"]).with("config.lua", "port = 0").run().expect(1, &["run `cargo build --release` first"]);
}
