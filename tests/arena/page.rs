//! The page, in a real browser.

use std::fs;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::{Value, json};
use skyloom_netcode::replay::Replay;

use crate::Arena;
use crate::support::browser::Browser;
use crate::support::tab::Tab;
use crate::support::{PATIENCE, ROOT, eventually};

const THRUST_AND_FIRE: i64 = 1 | 16;
const LEFT: i64 = 4;

/// One browser runs at a time, since a match does not wait for a tab that is starved.
fn start() -> Option<(MutexGuard<'static, ()>, Browser, Arena)> {
    static TURN: Mutex<()> = Mutex::new(());
    let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    Some((turn, Browser::open("about:blank")?, Arena::start()?))
}

fn enter(browser: &Browser, arena: &Arena, name: &str) -> Tab {
    let mut tab = Tab::open(browser, &format!("http://127.0.0.1:{}/", arena.port));
    tab.fill("#name", name);
    tab
}

/// Runs it in the page's own Lua.
fn lua(tab: &mut Tab, code: &str) -> Value {
    let code = json!(format!("local page = require 'web.page' {code}"));
    tab.evaluate(&format!("import('/lua.js').then((lua) => lua.engine.doStringSync({code}))"))
}

#[track_caller]
fn comes_to_confirm(tab: &mut Tab, condition: &str) {
    let code = format!("local state = page.match and page.match.confirmed_state return state ~= nil and {condition}");
    let is_met = eventually(PATIENCE, || (lua(tab, &code) == true).then_some(())).is_some();
    assert!(is_met, "never true: {condition}\n{}\n{:?}", tab.evaluate("document.body.innerText"), tab.exceptions);
}

fn fight_the_bots(tab: &mut Tab) {
    tab.fill("#seconds", "600");
    tab.click("#solo");
    comes_to_confirm(tab, "state.frame > 0");
}

#[test]
fn two_players_a_spectator_and_the_replay_reach_the_servers_hash() {
    let Some((_turn, browser, arena)) = start() else {
        return;
    };
    let markup = r#"<b>"\&lt;é"#;
    let [mut ann, mut bob, mut watcher] = ["ann", markup, "cy"].map(|name| enter(&browser, &arena, name));
    ann.fill("#seconds", "30");
    ann.click("#host");
    bob.click("#matches button");
    ann.comes_to_show("#crew", markup);
    ann.click("#start");

    ann.comes_to_show("#scores", "you");
    ann.press("ArrowUp");
    ann.press("Space");
    bob.comes_to_show("#scores", "you");
    bob.press("KeyA");
    comes_to_confirm(&mut bob, &format!("state.ships[1].input == {THRUST_AND_FIRE} and state.ships[1].loaded_at > 0"));
    comes_to_confirm(&mut ann, &format!("state.ships[2].input == {LEFT}"));
    ann.release("Space");
    // By now it takes frames from the past to catch up.
    watcher.comes_to_show("#matches", "playing");
    watcher.click("#matches button");
    watcher.comes_to_show("#status", "spectating");

    comes_to_confirm(&mut watcher, "state.frame > 330");
    let hash = arena.node.await_output(r"has ended at frame 660, with the hash (\w{16})\n");
    let last = format!("frame 660 · hash {hash}");
    for tab in [&mut ann, &mut bob, &mut watcher] {
        tab.comes_to_show("#status", &last);
        tab.comes_to_show("#banner", " wins");
        tab.comes_to_show("#scores", markup);
        assert_eq!(tab.evaluate("document.querySelectorAll('b b').length"), 0);
    }
    assert!(lua(&mut ann, "return page.match:stats().rollbacks").as_u64().unwrap() > 0);

    let file = fs::read_dir(arena.folder.path().join("replays")).unwrap().next().unwrap().unwrap();
    let replay = Replay::parse(&fs::read(file.path()).unwrap()).unwrap();
    ann.click("#rewatch");
    ann.click("[data-speed='8']");
    ann.comes_to_show("#status", &format!("{last} · as recorded"));
    ann.click("[data-speed='0']");
    ann.click_at("#seek", 0.5, 0.5);
    ann.await_truth("/^frame 3[23]\\d /.test(document.querySelector('#status').textContent)");
    let status = ann.text("#status");
    let recorded = replay.hash(status[6..9].parse().unwrap()).unwrap();
    assert!(status.ends_with(&format!("{recorded:08x} · as recorded")), "{status}");

    let elsewhere = "performance.getEntriesByType('resource').filter((file) => !file.name.startsWith(origin))";
    assert_eq!(ann.evaluate(elsewhere), json!([]));
    assert_eq!(json!([ann.exceptions, bob.exceptions, watcher.exceptions]), json!([[], [], []]));
    // The room has compared every frame's hash, as the next test shows.
    let log = arena.stop();
    assert!(!log.contains("desync"), "{log}");
}

#[test]
fn a_changed_state_is_reported_and_a_reload_keeps_the_seat() {
    let Some((_turn, browser, arena)) = start() else {
        return;
    };
    let mut ann = enter(&browser, &arena, "ann");
    fight_the_bots(&mut ann);
    let frame = lua(&mut ann, "page.match.confirmed_state.ships[1].kills = 99 return page.match.confirmed_frame + 1");
    arena.node.await_output(&format!(r"(?s)desync.* frame {frame}\b.*ships\[1\]\.kills"));
    comes_to_confirm(&mut ann, "state.ships[1].kills < 99");

    let address = ann.evaluate("location.href");
    ann.go_to("about:blank");
    let mut watcher = Tab::open(&browser, address.as_str().unwrap());
    comes_to_confirm(&mut watcher, "not page.match.slot and state.frame > 60 and state.ships[1].is_bot");
    ann.go_to(address.as_str().unwrap());
    ann.comes_to_show("#scores", "you");
    comes_to_confirm(&mut watcher, "not state.ships[1].is_bot");
    assert_eq!(json!([ann.exceptions, watcher.exceptions]), json!([[], []]));
    arena.stop();
}

#[test]
fn a_ship_is_drawn_between_its_places_in_two_frames() {
    let Some((_turn, browser, arena)) = start() else { return };
    let mut tab = enter(&browser, &arena, "ann");
    fight_the_bots(&mut tab);
    // The cockpit is white, and just ahead of the ship's place.
    let cockpits = tab.evaluate(
        "import('/scene.js').then(({ draw }) => {
          const canvas = document.querySelector('#arena'), scale = canvas.width / 1280;
          const at = (x) => [{ name: '', x: x << 16, y: 400 << 16, heading: 0, hull: 3, hit_at: 0 }];
          const state = { frame: 9, ships: at(600), shots: [], rocks: [], pickups: [] };
          draw(canvas, { previous: at(200), state, fraction: 0.25 });
          const red = (x) => canvas.getContext('2d').getImageData((x + 3) * scale, 400 * scale, 1, 1).data[0];
          return [200, 300, 600].filter((x) => red(x) > 200);
        })",
    );
    assert_eq!(cockpits, json!([300]));
    arena.stop();
}

#[test]
fn a_bad_replay_file_is_refused_with_its_cause() {
    let Some((_turn, browser, arena)) = start() else { return };
    let mut tab = enter(&browser, &arena, "ann");
    let files = [("'<b>'", "not a replay"), ("'SKYLOOMR\\x01'", "damaged"), ("new Uint8Array(5e6)", "over 4 MiB")];
    for (content, cause) in files {
        tab.evaluate(&format!(
            "{{ const chosen = new DataTransfer(), field = document.querySelector('#file');
            chosen.items.add(new File([{content}], 'a.replay'));
            field.files = chosen.files;
            field.dispatchEvent(new Event('change')) }}"
        ));
        tab.comes_to_show("#problem", cause);
    }
    fight_the_bots(&mut tab);
    arena.stop();
}

#[test]
fn the_browsers_lua_gives_every_answer_in_the_file_of_vectors() {
    let Some((_turn, browser, arena)) = start() else {
        return;
    };
    let mut tab = enter(&browser, &arena, "ann");
    let read = |path| fs::read_to_string(format!("{ROOT}/{path}")).unwrap();
    lua(&mut tab, &format!("EVALUATE = load [=====[{}]=====] ()", read("tests/cases/kit/evaluate.lua")));
    let file = read("crates/netcode/tests/vectors.txt");
    let vectors: Vec<_> = file.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
    assert!(vectors.len() > 200, "the file has lost vectors");
    for vector in vectors {
        let (question, answer) = vector.split_once(" => ").unwrap();
        assert_eq!(lua(&mut tab, &format!("return EVALUATE [=====[{question}]=====]")), answer, "{question}");
    }
    arena.stop();
}
