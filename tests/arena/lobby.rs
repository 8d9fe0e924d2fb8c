//! The lobby's requests, good and bad.

use std::fs;

use serde_json::{Value, json};

use crate::Arena;
use crate::support::client::http_with_fields;

impl Arena {
    fn request(&self, start: &str, kind: &str, body: &str) -> (u16, String) {
        http_with_fields(self.port, start, &format!("Content-Type: {kind}\r\n"), body).unwrap()
    }

    fn ask(&self, action: &str, request: &Value) -> Value {
        let (_, body) = self.request(&format!("POST /lobby/{action}"), "application/json", &request.to_string());
        serde_json::from_str(&body).unwrap()
    }

    #[track_caller]
    fn refuses(&self, action: &str, request: &Value, cause: &str) {
        let answer = self.ask(action, request);
        assert!(answer["problem"].as_str().is_some_and(|text| text.contains(cause)), "{request} gave {answer}");
    }
}

fn wish() -> Value {
    json!({ "name": "ann", "ships": 2, "seconds": 600 })
}

#[test]
fn bad_requests_are_refused_with_their_cause() {
    let Some(arena) = Arena::start() else { return };
    let bad = [
        ("name", json!(["", " ", "thirteen long", "a\nb", "a\0b", "a\u{9b}b", 7, null, ["ann"]]), "1 to 12 characters"),
        ("ships", json!([1, 11, 2.5, "2", null]), "2 to 10 ships"),
        ("seconds", json!([4, 601, 1e300, {}]), "5 to 600 seconds"),
    ];
    for (field, values, cause) in bad {
        for value in values.as_array().unwrap() {
            let mut request = wish();
            request[field] = value.clone();
            arena.refuses("create", &request, cause);
        }
    }
    arena.refuses("create", &json!(null), "a JSON object");
    for action in ["join", "start", "look"] {
        arena.refuses(action, &json!({}), "over, or was called off");
    }
    assert_eq!(arena.request("POST /lobby/create", "text/plain", &wish().to_string()).0, 415);
    assert!(arena.request("POST /lobby/create", "application/json", "{").1.contains("cannot decode JSON"));
    fs::write(arena.folder.path().join("other.replay"), "private").unwrap();
    for path in ["/replays/../other.replay", "/replays/.replay", "/../config.lua", "/lobby/", "/main.lua"] {
        assert_eq!(arena.request(&format!("GET {path}"), "text/plain", "").0, 404, "{path}");
    }

    for _ in 0..16 {
        assert!(arena.ask("create", &wish())["key"].is_string());
    }
    arena.refuses("create", &wish(), "16 matches");
    arena.stop();
}

#[test]
fn a_seat_belongs_to_its_key() {
    let Some(arena) = Arena::start() else { return };
    let ann = arena.ask("create", &wish());
    let guest = |name| json!({ "id": ann["id"], "name": name });
    let bob = arena.ask("join", &guest("bob"));
    arena.refuses("join", &guest("cy"), "full");
    arena.refuses("start", &bob, "only the host");
    arena.refuses("start", &guest("ann"), "only the host");
    arena.ask("leave", &ann);
    let cy = arena.ask("join", &guest("十二个字的名字也是可以的"));
    assert_eq!(arena.ask("look", &cy)["plan"]["names"], json!(["bob", "十二个字的名字也是可以的"]));

    // A file stands where the replays' folder should be.
    let obstacle = arena.folder.path().join("replays");
    fs::write(&obstacle, "").unwrap();
    arena.refuses("start", &bob, "the room cannot open");
    fs::remove_file(obstacle).unwrap();
    assert_eq!(arena.ask("start", &bob), json!({}));
    arena.refuses("join", &guest("dee"), "has started");

    let [first, second, left, stranger] =
        [&bob, &cy, &ann, &guest("bob")].map(|who| arena.ask("look", who)["ticket"].as_str().unwrap().to_owned());
    assert!(first != second && first != stranger && second != stranger && left == stranger);
    assert!(arena.stop().contains("has ended early: the server is stopping"));
}
