use std::io;

use super::{Bot, Game, Port};
use crate::peer::Peer;

const PORT: Port = Port { key: "port", opening: "hog\nhog2\nhog3\n", request: "help\n", burst: 400 };

pub const GAME: Game = Game {
    name: "caves",
    config: "config.lua",
    changes: "gem_seconds = 1",
    edits: &[],
    shared_folders: &[],
    ports: &[PORT],
    victims: &["world", "agent"],
    reloadable: &["examples/caves/world.lua", "examples/caves/agent.lua"],
    visit,
};

/// Each line, and the ways in which its answer can begin.
const MOVES: [(&str, &[&str]); 8] = [
    ("who", &["In the caves: "]),
    ("look", &["You are at"]),
    ("say hello", &["You say: hello"]),
    ("take", &["You take a gem", "There is nothing"]),
    ("north", &["You are at", "There is only rock"]),
    ("south", &["You are at", "There is only rock"]),
    ("east", &["You are at", "There is only rock"]),
    ("west", &["You are at", "There is only rock"]),
];

fn exchange(bot: &mut Bot, peer: &mut Peer, (line, answers): (&str, &[&str])) -> io::Result<()> {
    peer.ask(format!("{line}\n"))?;
    while !peer.line().map(|seen| answers.iter().any(|answer| seen.starts_with(answer)))? {}
    bot.is_answered();
    Ok(())
}

fn visit(bot: &mut Bot) -> io::Result<()> {
    let (mut peer, name) = (bot.node.connect(&PORT)?, format!("bot{}", bot.random.u32(..)));
    exchange(bot, &mut peer, (&name, &["You are at"]))?;
    exchange(bot, &mut peer, MOVES[0])?;
    while bot.stays() {
        let next = bot.random.choice(MOVES).unwrap();
        exchange(bot, &mut peer, next)?;
    }
    peer.ask(if bot.random.bool() { "quit\n" } else { "say and I am go" })?;
    peer.leave(&mut bot.random)
}
