//! Native libraries that cannot load: what the node says of them, and what `skyloom check` does.

use std::path::Path;
use std::process::Command;

use crate::support::{Folder, output_of, skip};
use crate::{game, service};

/// Compiles `source` to the library `path`.
fn with_library(game: Folder, path: &str, source: &str, flags: &[&str]) -> Folder {
    let game = game.with("library.c", source).with(path, "");
    let mut compiler = Command::new("cc");
    compiler.current_dir(game.path()).args(["-shared", "-fPIC", "library.c", "-o", path]).args(flags);
    output_of(&mut compiler);
    game
}

/// A module `mod` whose opening function calls each of `functions`.
fn calling(functions: &[&str]) -> String {
    let each = |form: &str| functions.iter().map(|name| form.replace("NAME", name)).collect::<String>();
    format!("{} int luaopen_mod(void *L) {{ {} return 0; }}", each("void NAME(void *);"), each("NAME(L);"))
}

fn requiring(source: &str) -> Folder {
    with_library(game("", "require 'mod' print 'loaded'"), "luaclib/mod.so", source, &[])
}

#[track_caller]
fn expect_refusal(game: &Folder, text: &str) {
    game.run().expect(1, &[text]);
    game.run_with(&["check"]).expect(1, &[text]);
}

#[test]
fn a_module_for_another_lua_is_told_by_its_functions() {
    for (functions, text) in [
        (&["lua_newuserdata", "luaL_register"][..], "built for Lua 5.1 (it calls luaL_register)"),
        (
            &["lua_newuserdata"],
            "built for Lua 5.1 to 5.3 (it calls lua_newuserdata); rebuild it with the headers of Lua 5.4",
        ),
        (&["lua_pushexternalstring"], "built for Lua 5.5"),
    ] {
        expect_refusal(&requiring(&calling(functions)), text);
    }
    let by_hand = requiring(&calling(&["lua_objlen"]));
    let by_hand = by_hand.with("service/main.lua", service("print(package.loadlib('luaclib/mod.so', 'luaopen_mod'))"));
    by_hand.run().expect(0, &["nil\tit was built for Lua 5.1"]);
}

#[test]
fn a_module_for_another_lua_is_told_by_the_version_that_it_checks_for() {
    let checking = |version: &str| {
        requiring(&format!(
            "void luaL_checkversion_(void *, double, unsigned long); volatile int computed = 503;
             int luaopen_mod(void *L) {{ luaL_checkversion_(L, {version}, 136); return 0; }}"
        ))
    };
    checking("computed").run().expect(1, &["the C module was built for Lua 5.3; rebuild it"]);
    for minor in [3, 5] {
        let (game, text) = (checking(&format!("50{minor}")), format!("built for Lua 5.{minor}"));
        if cfg!(target_arch = "x86_64") { expect_refusal(&game, &text) } else { game.run().expect(1, &[&text]) }
    }
    let fit = checking("504");
    fit.run().expect(0, &["loaded"]);
    fit.run_with(&["check"]).expect(0, &["0 errors and 0 warnings", "1 native library"]);
}

#[test]
fn a_module_that_is_linked_with_another_lua_is_refused() {
    let game = with_library(game("", "require 'mod'"), "lua.so", "", &["-Wl,-soname,liblua5.3.so.0"]);
    let game = with_library(game, "luaclib/mod.so", &calling(&[]), &["-Wl,--no-as-needed", "lua.so"]);
    expect_refusal(&game, "built for Lua 5.3 (it is linked with liblua5.3.so.0)");
}

#[test]
fn debians_builds_of_cjson_are_told_apart() {
    let folder = format!("/usr/lib/{}-linux-gnu/lua", std::env::consts::ARCH);
    if !Path::new(&folder).join("5.3/cjson.so").exists() {
        return skip("debians_builds_of_cjson_are_told_apart", "lua-cjson");
    }
    let game = |minor| game(&format!("lua_cpath = '{folder}/5.{minor}/?.so'"), "print(require 'cjson'.encode { 7 })");
    (1..=3).for_each(|minor| expect_refusal(&game(minor), "rebuild it with the headers of Lua 5.4"));
    game(4).run().expect(0, &["[7]"]);
    game(4).run_with(&["check"]).expect(0, &["0 errors"]);
}

#[test]
fn check_lists_every_unresolved_symbol() {
    let source = calling(&["lua_gettop", "skynet_now", "lua_clonetable", "puts_not", "getpid_not", "fclose"]);
    for folder in ["luaclib", "odd: folder"] {
        let game = game(&format!("lua_cpath = '{folder}/?.so'"), "require 'mod'");
        let game = with_library(game, &format!("{folder}/mod.so"), &source, &[]);
        let text = format!("error: {folder}/mod.so: has unresolved symbols: getpid_not, lua_clonetable, puts_not\n");
        game.run_with(&["check"]).expect(1, &[&text]);
        game.run().expect(1, &["undefined symbol"]);
    }
}

#[test]
fn check_tells_why_a_library_cannot_be_used() {
    let body = "require 'mod' require 'text' require 'nameless' require 'nameless.part' require 'all.in.one'
        skynet.launch('writer', 'x') skynet.launch 'lost' skynet.launch 'gate S ! 0 0 1' require 'borrower'";
    let game = with_library(game("", body), "gone.so", "", &["-Wl,-soname,libgone.so.7"]);
    let game = with_library(game, "luaclib/mod.so", &calling(&[]), &["-Wl,--no-as-needed", "gone.so"]);
    let game = with_library(game, "luaclib/nameless.so", &calling(&[]), &[]);
    let game = with_library(game, "luaclib/all.so", "void luaopen_all_in_one(void) {}", &[]);
    let game = with_library(game, "luaclib/unused.so", &calling(&["absent"]), &[]);
    let game =
        with_library(game, "luaclib/borrower.so", "void lent(void); void luaopen_borrower(void) { lent(); }", &[]);
    let game = with_library(game, "cservice/writer.so", "void lent(void) {}", &[]);
    game.with("luaclib/text.so", "version 1 of a pointer to a large file").run_with(&["check"]).expect(
        1,
        &[
            "error: luaclib/mod.so: needs libgone.so.7, which the system does not have",
            "error: luaclib/text.so: is not a shared library",
            "error: service/main.lua:3: luaclib/nameless.so does not define luaopen_nameless\n",
            "error: service/main.lua:3: there is no module 'nameless.part'",
            "error: service/main.lua:4: cservice/writer.so does not define writer_init",
            "error: service/main.lua:4: there is no native service 'lost' on cpath",
            "warning: luaclib/unused.so: has unresolved symbols: absent",
            "warning: luaclib/borrower.so: loads only after the game's library that defines lent",
            "6 errors and 2 warnings",
        ],
    );
}

#[test]
fn check_runs_none_of_a_librarys_code() {
    let game = requiring(
        "#include <stdio.h>
         __attribute__((constructor)) static void mark(void) { fopen(\"ran\", \"w\"); }
         int luaopen_mod(void *L) { return 0; }",
    );
    game.run_with(&["check"]).expect(0, &["1 native library"]);
    assert!(!game.path().join("ran").exists());
    game.run().expect(0, &["loaded"]);
    assert!(game.path().join("ran").exists());
}

#[test]
fn a_games_own_logger_library_is_used() {
    let source = "#include <stdio.h>\nint logger_init(void) { fputs(\"my own logger\", stderr); return 1; }";
    with_library(game("", ""), "cservice/logger.so", source, &[]).run().expect(1, &["my own logger"]);
}
