//! Entities across the starts and ends of a node. The tests in this file use SQLite.

mod cluster;
mod formats;
mod model;
mod mysql;
mod settings;
mod stalls;
#[path = "../support/mod.rs"]
mod support;

use support::{Folder, Process};

/// A game whose `hero` is defined with `options` and has `more` in its module, and whose start service runs `body`.
fn game(folder: Folder, options: &str, more: &str, body: &str) -> Folder {
    let hero = format!(
        "local Hero = require 'skyloom.entity'.define('hero', {{ {options} }})
        function Hero.command:run(source) return load('local self = ... ' .. source)(self) end
        function Hero.query:get() return self.state, self.soft end
        Hero.event.poke = Hero.command.run
        {more}
        return Hero"
    );
    let main = format!(
        "local skynet, check, entity = require 'skynet', require 'check', require 'skyloom.entity'
        local hero = entity.ref('hero', 1)
        check.case(function() {body} end)"
    );
    let config = format!("entities = 'hero' lua_path = './?.lua;{}/tests/conformance/lib/?.lua'", support::ROOT);
    folder.with("config.lua", config).with("hero.lua", hero).with("service/main.lua", main)
}

#[track_caller]
fn play(folder: Folder, options: &str, body: &str) -> Folder {
    let folder = game(folder, options, "", body);
    folder.run().expect(0, &["CASE PASSED"]);
    folder
}

/// Starts the game, and waits until `body` has run.
fn hold(folder: Folder, options: &str, more: &str, body: &str) -> (Folder, Process) {
    let folder = game(folder, options, more, &format!("{body} print 'held' skynet.wait()"));
    let node = folder.start();
    node.await_output("held\n");
    (folder, node)
}

#[test]
fn new_fields_get_their_defaults_and_removed_ones_stay_removed() {
    let old = "state = { gold = 5, gift = true, bag = { 'sword', potion = 3 } }";
    let folder = play(Folder::new(), old, "hero:run 'self.state = { gold = 6, bag = {} }'");
    let new = "state = { gold = 5, gift = true, level = 1, bag = { 'sword', potion = 3, slots = { most = 9 } } }";
    let body = "check.eq(hero:get(), { gold = 6, level = 1, bag = { slots = { most = 9 } } })
        hero:run 'self.state.level = nil'";
    play(play(folder, new, body), new, "check.eq(hero:get(), { gold = 6, bag = { slots = { most = 9 } } })");
}

#[test]
fn migrate_runs_once_and_a_failure_or_older_code_leaves_the_row_alone() {
    let folder = play(Folder::new(), "state = { gold = 5 }", "hero:run 'self.state.gold = 7'");
    let refused = |text| format!("check.ok(check.fails(hero.run, hero, 'self.state = {{}}'):find '{text}')");
    let folder = play(folder, "version = 3, migrate = function() error 'oops' end", &refused("from version 1: .*oops"));
    let new = "state = { coins = 0 }, version = 3,
        migrate = function(state, from) state.coins, state.gold, state.from = state.coins + state.gold * 100, nil, from end";
    let body = "check.eq(hero:get(), { coins = 700, from = 1 }) check.eq(entity.ref('hero', 2):get(), { coins = 0 })";
    let folder = play(play(folder, new, body), new, &format!("{body} hero:run 'self.state.x = 1'"));
    let folder = play(folder, "version = 2", &refused("stored by version 3 of its code, and this is version 2"));
    play(folder, new, "check.eq(hero:get(), { coins = 700, from = 1, x = 1 })");
}

#[test]
fn sigterm_runs_the_hooks_and_stores_soft_state() {
    let options = "state = {}, soft = { x = 0 }";
    let hook = "function Hero:on_deactivate() self.state.left = true end";
    let (folder, node) = hold(Folder::new(), options, hook, "hero:poke 'self.soft.x = 4'");
    node.signal(libc::SIGTERM);
    node.wait().expect(0, &[]);
    play(folder, options, "check.eq({ hero:get() }, { { left = true }, { x = 4 } })");
}

#[test]
fn a_hook_that_never_ends_does_not_keep_the_node_from_stopping() {
    let folder = game(
        Folder::new(),
        "",
        "function Hero:on_deactivate() require 'skynet'.wait() end",
        "hero:get() print 'held' skynet.wait()",
    );
    let config = std::fs::read_to_string(folder.path().join("config.lua")).unwrap() + " stop_ms = 400";
    let folder = folder.with("config.lua", config);
    let node = folder.start();
    node.await_output("held\n");
    node.signal(libc::SIGTERM);
    node.wait().expect(0, &["has not finished in its share of stop_ms"]);
}

#[test]
fn ops_schedules_and_soft_state_survive_a_kill() {
    let options = "state = { n = 0 }, soft = { x = 0 }";
    let add = "entity.ref('hero', 1, { op = 'once' }):run 'self.state.n = self.state.n + 1 return self.state.n'";
    let body = format!(
        "hero:poke 'self.soft.x = 4' skynet.sleep(400) check.eq({add}, 1)
        entity.ref('hero', 2):run [[self:schedule('gift', 1000, 'run', 'self:send(\"hero\", 1, \"run\", \"self.state.n = self.state.n + 10\")')]]"
    );
    let (folder, node) = hold(Folder::new(), options, "", &body);
    drop(node);
    let body = format!(
        "check.eventually(function() return hero:get().n ~= 1 end, 'the gift', 20)
        check.eq({{ {add}, hero:get() }}, {{ 1, {{ n = 11 }}, {{ x = 4 }} }})"
    );
    play(folder, options, &body);
}

#[test]
fn a_second_node_cannot_open_the_database() {
    let (folder, _node) = hold(Folder::new(), "", "", "");
    folder.run().expect(1, &["entity_store sqlite:data/skyloom.db: another node has it open"]);
}

#[test]
fn the_node_stops_if_a_host_ends() {
    let folder = game(Folder::new(), "", "", "pcall(hero.run, hero, 'require \"skynet\".exit()') skynet.wait()");
    folder.run().expect(1, &["skyloom_entity_host", "has ended"]);
}
