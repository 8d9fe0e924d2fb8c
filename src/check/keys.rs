//! The mistakes in a config that the node would meet only later, or never mention.

use mlua::Lua;
use skyloom_kernel::LogSettings;

use super::report::{Report, Severity};
use super::{Game, as_path, shown};
use crate::builtin;
use crate::config::explain;

/// The keys in which a slip would go unnoticed, since any other key is the game's own.
const KEYS: &str = "bootstrap certfile cluster_call_ms cluster_connect_ms cluster_max_bytes cluster_secret \
    cluster_silence_ms console_token control_socket daemon endless_kill_ms endless_warn_ms entities entity_address \
    entity_cache entity_hosts entity_store entity_weight harbor http_max_body keyfile log_json_lines log_rotate_keep \
    log_rotate_mb logpath logservice lua_cpath lua_path lualoader luaservice metrics prefer_disk preload readiness \
    snax_interface_g snax_loader socket_queue_mb stop_ms strict_reply thread tls_ca_file tls_verify \
    websocket_max_message";

/// The built-in modules that read keys when a game first uses their feature, and raise for a bad one.
const SETTINGS: [&str; 2] = ["lualib/skyloom/private/cluster/settings.lua", "lualib/skyloom/private/http/settings.lua"];
const ENTITY_SETTINGS: &str = "lualib/skyloom/private/entity/settings.lua";

pub fn check(game: &Game, report: &mut Report) {
    game.config.doubts.iter().for_each(|doubt| report.add(Severity::Warning, &doubt.place, &doubt.problem));
    for (key, problem) in LogSettings::read(&game.config.env).ignored {
        report.add(Severity::Warning, game.place_of(key), &problem);
    }
    check_spelling(game, report);
    check_paths(game, report);
    let has_entities = game.config.env.get("entities").is_some();
    let is_read = |name| SETTINGS.contains(&name) || (has_entities && name == ENTITY_SETTINGS);
    for (_, source) in builtin::FILES.iter().filter(|(name, _)| is_read(*name)) {
        if let Err(error) = run_settings(game, source) {
            let problem = explain(&error);
            let key = problem.split_once("config key ").map_or(&*problem, |(_, rest)| rest).split(' ').next();
            report.add(Severity::Error, game.place_of(key.unwrap_or_default()), &problem);
        }
    }
}

fn run_settings(game: &Game, source: &str) -> mlua::Result<()> {
    let lua = Lua::new();
    let values =
        game.config.assignments.iter().map(|(key, it)| Ok((lua.create_string(key)?, lua.create_string(&it.text)?)));
    let values = lua.create_table_from(values.collect::<mlua::Result<Vec<_>>>()?)?;
    lua.load("local values = ... package.loaded.skynet = { getenv = function(key) return values[key] end }")
        .call::<()>(values)?;
    lua.load(source).exec()
}

fn check_spelling(game: &Game, report: &mut Report) {
    let assignments = &game.config.assignments;
    for (key, assignment) in assignments.iter().filter(|(key, _)| KEYS.split(' ').all(|known| known.as_bytes() != *key))
    {
        let key = String::from_utf8_lossy(key);
        let mut unset = KEYS.split(' ').filter(|known| !assignments.contains_key(known.as_bytes()));
        if let Some(known) = unset.find(|known| strsim::osa_distance(known, &key.to_ascii_lowercase()) <= 1) {
            let problem = format!("Skyloom does not read the key {key}; was {known} meant?");
            report.add(Severity::Warning, &assignment.place, problem);
        }
    }
}

fn check_paths(game: &Game, report: &mut Report) {
    let env = &game.config.env;
    let mut add = |severity, key: &str, problem: String| report.add(severity, game.place_of(key), problem);
    let has_stock_logger = env.get("logservice").is_some_and(|name| name == b"logger");
    for key in ["daemon", "logger"].into_iter().filter(|&key| key == "daemon" || has_stock_logger) {
        let Some(value) = env.get(key).filter(|value| !value.is_empty()) else { continue };
        let (path, name) = (as_path(&value), shown(&value));
        if path.is_dir() {
            add(Severity::Error, key, format!("{key} must name a file, and {name} is a folder"));
        } else if path.parent().is_some_and(|folder| !folder.as_os_str().is_empty() && !folder.is_dir()) {
            add(Severity::Error, key, format!("{key} names {name}, whose folder does not exist"));
        } else if value == b"false" || value == b"true" {
            add(Severity::Warning, key, format!("{key} is the name of a file, here one called '{name}'"));
        }
    }
    for key in ["cluster", "certfile", "keyfile", "tls_ca_file", "logpath"] {
        if let Some(path) = env.get(key).filter(|path| !path.is_empty() && !as_path(path).exists()) {
            add(Severity::Warning, key, format!("{key} names {}, which does not exist", shown(&path)));
        }
    }
    for key in ["luaservice", "lua_path", "lua_cpath", "cpath", "snax"] {
        for pattern in env.get(key).unwrap_or_default().split(|&byte| byte == b';') {
            let problem = match pattern {
                _ if pattern.trim_ascii().is_empty() => continue,
                _ if !pattern.contains(&b'?') => "has no '?'",
                _ if pattern.trim_ascii() != pattern => "starts or ends with white space, which is part of the path",
                _ if pattern.contains(&b'\\') => "has a backslash, where Linux needs '/'",
                _ => continue,
            };
            add(Severity::Warning, key, format!("the pattern '{}' of {key} {problem}", as_path(pattern).display()));
        }
    }
}
