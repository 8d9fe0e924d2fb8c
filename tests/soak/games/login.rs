use std::io;

use super::{Bot, Game, Port};
use crate::peer::{Peer, wrong};

const LOGIN: Port = Port { key: "login_port", opening: "AAAAAAAAAAE=\n", request: "AAAAAAAAAAE=\n", burst: 1 };
const GATE: Port = Port { key: "gate_port", opening: "", request: "\0\x14aG9n@c2hvcA==#MQ:1:A", burst: 1 };
/// `inventory` with the session 1, as sproto packs it.
const INVENTORY: &[u8] = b"\x15\x02\x06\x04";

pub const GAME: Game = Game {
    name: "login",
    config: "examples/login/config.lua",
    changes: "play_a_round = false",
    edits: &[],
    shared_folders: &[],
    ports: &[LOGIN, GATE],
    victims: &["gated", ".login", "logind", "agent"],
    reloadable: &["examples/login/gated.lua", "examples/login/logind.lua", "examples/login/agent.lua"],
    visit,
};

/// A function of `skynet.crypt`, which `soak.lua` runs.
fn crypt(bot: &Bot, function: &str, arguments: &[&[u8]]) -> io::Result<Vec<u8>> {
    let hex = |bytes: &&[u8]| format!(",'{}'", bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>());
    let lines =
        bot.node.console(&format!("call .soak '{function}'{}", arguments.iter().map(hex).collect::<String>()))?;
    let digits = lines[0].strip_prefix("1\t").unwrap();
    Ok((0..digits.len()).step_by(2).map(|at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap()).collect())
}

fn base64(bot: &Bot, bytes: &[u8]) -> io::Result<String> {
    Ok(String::from_utf8(crypt(bot, "base64encode", &[bytes])?).unwrap())
}

/// Gives the username and the secret.
fn log_in(bot: &mut Bot) -> io::Result<(String, Vec<u8>)> {
    let (mut peer, key) = (bot.node.connect(&LOGIN)?, bot.random.u64(1..).to_le_bytes());
    let hear = |peer: &mut Peer| match peer.line()? {
        refusal if refusal.starts_with("401 ") => Err(io::Error::other(refusal)),
        line => crypt(bot, "base64decode", &[line.as_bytes()]),
    };
    let say = |peer: &mut Peer, function, arguments: &[&[u8]]| {
        peer.ask(base64(bot, &crypt(bot, function, arguments)?)? + "\n")
    };
    let (name, challenge) = (format!("bot{}", bot.number), hear(&mut peer)?);
    say(&mut peer, "dhexchange", &[&key])?;
    let secret = crypt(bot, "dhsecret", &[&hear(&mut peer)?, &key])?;
    say(&mut peer, "hmac64", &[&challenge, &secret])?;
    say(&mut peer, "desencode", &[&secret, format!("{name}:open sesame").as_bytes()])?;
    let answer = peer.line()?;
    let subid = answer.strip_prefix("200 ").ok_or_else(|| io::Error::other(answer.clone()))?;
    Ok((format!("{}@{}#{subid}", base64(bot, name.as_bytes())?, base64(bot, b"shop")?), secret))
}

fn exchange(bot: &mut Bot, peer: &mut Peer, body: &[u8]) -> io::Result<Vec<u8>> {
    peer.ask([&(body.len() as u16).to_be_bytes(), body].concat())?;
    peer.frame(2).inspect(|_| bot.is_answered())
}

fn visit(bot: &mut Bot) -> io::Result<()> {
    let ((username, secret), mut session) = (log_in(bot)?, 0_u32);
    for index in 1..=2 {
        let (mut peer, claim) = (bot.node.connect(&GATE)?, format!("{username}:{index}"));
        let proof = base64(bot, &crypt(bot, "hmac_hash", &[&secret, claim.as_bytes()])?)?;
        let answer = exchange(bot, &mut peer, format!("{claim}:{proof}").as_bytes())?;
        if answer != b"200 OK" {
            return Err(io::Error::other(String::from_utf8_lossy(&answer)));
        }
        // The second connection begins with the first one's last request, whose reply is remembered.
        loop {
            let reply = exchange(bot, &mut peer, &[INVENTORY, &session.to_be_bytes()].concat())?;
            match reply.strip_suffix(&session.to_be_bytes()) {
                Some([_, .., 1]) => {}
                Some([0]) => return Err(io::Error::other("the request has failed")),
                _ => return Err(wrong(reply)),
            }
            if !bot.stays() {
                break;
            }
            session += 1;
        }
        peer.leave(&mut bot.random)?;
    }
    Ok(())
}
