//! The page, in two tabs of a real browser.

use serde_json::json;

use crate::Game;
use crate::support::browser::Browser;
use crate::support::tab::Tab;

pub fn enter(browser: &Browser, web_port: u16, name: &str) -> Tab {
    let mut tab = Tab::open(browser, &format!("http://127.0.0.1:{web_port}/"));
    tab.submit("#login input", name);
    tab.comes_to_show("#place", "Meadow");
    tab
}

fn place(tab: &mut Tab) -> (i64, i64) {
    let text = tab.text("#place");
    let (x, y) = text.strip_prefix("Meadow ").unwrap().split_once(", ").unwrap();
    (x.parse().unwrap(), y.parse().unwrap())
}

/// Steps to the right in one tab, and waits for the other to list the new place.
#[track_caller]
pub fn is_seen_to_step(walker: &mut Tab, name: &str, watcher: &mut Tab) {
    let (x, y) = place(walker);
    watcher.comes_to_show("#nearby", &format!("{name} ({x}, {y})"));
    walker.tap("ArrowRight");
    walker.comes_to_show("#place", &format!("{}, {y}", x + 16));
    watcher.comes_to_show("#nearby", &format!("{name} ({}, {y})", x + 16));
}

/// Figures differ in hue, but share a saturation and a lightness that no scenery has.
#[track_caller]
fn comes_to_draw_a_figure(tab: &mut Tab, (x, y): (i64, i64)) {
    let pen = "document.querySelector('#map').getContext('2d')";
    let colour = format!("...{pen}.getImageData({x}, {y} + 5, 1, 1).data.slice(0, 3)");
    tab.await_truth(&format!("Math.max({colour}) == 239 && Math.min({colour}) == 108"));
}

#[test]
fn two_tabs_play_together() {
    let Some(browser) = Browser::open("about:blank") else { return };
    let game = Game::start();
    let (mut ann, mut bob) = (enter(&browser, game.web_port, "ann"), enter(&browser, game.web_port, "bob"));

    // They begin at random places, and so might hide each other.
    ann.click_at("#map", 0.4, 0.5);
    bob.click_at("#map", 0.6, 0.5);
    for (tab, x) in [(&mut ann, 384), (&mut bob, 576)] {
        let numbers = r"document.querySelector('#place').textContent.match(/\d+/g)";
        tab.await_truth(&format!("Math.abs({numbers}[0] - {x}) <= 10 && Math.abs({numbers}[1] - 320) <= 10"));
    }
    is_seen_to_step(&mut ann, "ann", &mut bob);
    is_seen_to_step(&mut bob, "bob", &mut ann);
    comes_to_draw_a_figure(&mut bob, place(&mut ann));
    comes_to_draw_a_figure(&mut ann, place(&mut bob));

    let markup = "<img src=x onerror='throw 1'><b>bold</b> &amp;";
    ann.submit("#say input", markup);
    bob.comes_to_show("#log", &format!("ann: {markup}"));
    assert_eq!(bob.evaluate("[...document.querySelectorAll('#log *')].map((part) => part.tagName)"), json!(["P"]));

    ann.click("#shop button:last-child");
    ann.comes_to_show("#bag", "sword × 1");
    ann.fill("#offer [name=buyer]", "bob");
    ann.submit("#offer [name=price]", "75");
    bob.comes_to_show("#log", "ann offers a sword for 75 gold");
    bob.click("#log button");
    bob.comes_to_show("#bag", "sword × 1");
    ann.comes_to_show("#gold", "135 gold");
    bob.click("#shop button:last-child");
    bob.comes_to_show("#log", "not enough gold");

    ann.submit("#join input", "owls");
    bob.submit("#join input", "owls");
    bob.click("#donate");
    ann.comes_to_show("#guild", "owls: 2 in it, 10 gold");

    let mut third = Tab::open(&browser, &format!("http://127.0.0.1:{}/", game.web_port));
    third.submit("#login input", "<i>");
    third.comes_to_show("#refusal", "a name is 2 to 16");
    third.submit("#login input", "bob");
    third.comes_to_show("#gold", "15 gold");
    bob.comes_to_show("#status", "Logged out");

    assert_eq!(json!([ann.exceptions, bob.exceptions, third.exceptions]), json!([[], [], []]));
    game.stop();
}
