use crate::game;
use crate::support::{Folder, ports::free_port};

#[test]
fn a_bad_key_stops_the_node_and_fails_the_check_without_showing_a_password() {
    for (line, text) in [
        ("entity_store = 'postgres://a:hunter2@127.0.0.1/game'", "entity_store must be sqlite:PATH or mysql://"),
        ("entity_store = 'mysql://a:hunter2@127.0.0.1:99999/game'", "entity_store must be"),
        ("entity_cache = 'redis://:hunter2@127.0.0.1/x'", "entity_cache must be"),
        ("etcd = 'http://127.0.0.1:1'", "must share a store"),
        ("etcd = '127.0.0.1:1'", "etcd must be a list of http://HOST:PORT"),
        ("etcd = 'http://127.0.0.1:1' entity_store = 'mysql://a:hunter2@127.0.0.1:1/game'", "entity_address must be"),
        ("entity_hosts = 0", "entity_hosts must be a whole number from 1 to 64, not '0'"),
        ("readiness = 8080", "readiness must be host:port"),
        ("entities = 'hero, villain'", "villain"),
        ("stop_ms = 'soon'", "stop_ms must be"),
    ] {
        let folder = game(Folder::new(), "", "", "");
        let config = std::fs::read_to_string(folder.path().join("config.lua")).unwrap();
        let folder = folder.with("config.lua", format!("{config}\n{line}"));
        for ended in [folder.run(), folder.run_with(&["check"])] {
            ended.expect(1, &[text]);
            assert!(!ended.output.contains("hunter2"), "{}", ended.output);
        }
    }
}

#[test]
fn a_store_that_is_not_there_stops_the_node() {
    let store = format!("mysql://a:hunter2@127.0.0.1:{}/game", free_port());
    let config = format!("entities = 'hero' lua_path = './?.lua' entity_store = '{store}'");
    let ended = game(Folder::new(), "", "", "").with("config.lua", config).run();
    ended.expect(1, &["entity_store mysql://127.0.0.1:"]);
    assert!(!ended.output.contains("hunter2"), "{}", ended.output);
}

#[test]
fn a_bad_definition_stops_the_node() {
    for (options, more, text) in [
        ("idle = 5", "", "entity hero: there is no option idle"),
        ("state = { on_hit = print }", "", "state.on_hit is a function"),
        ("version = '2'", "", "version must be a number, not a string"),
        ("", "Hero.query.run = print", "query.run is in command as well"),
        ("", "Hero = {}", "must return what entity.define gave"),
    ] {
        game(Folder::new(), options, more, "").run().expect(1, &[text]);
    }
}
