use std::io::{self, ErrorKind};
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use skyloom_netcode::lockstep::client::Event;
use skyloom_netcode::lockstep::{ByeCode, Client};

use super::{Bot, Game, Port};
use crate::link::{Link, Transport};
use crate::peer::wrong;

const WEB: Port =
    Port { key: "web_address", opening: "", request: "GET /sources.json HTTP/1.1\r\nHost: here\r\n\r\n", burst: 1 };
/// A hello with an unknown ticket.
const HELLO: &str = "\x0f\x01\x01sessions\x01\x00\x02no";
const TCP: Port = Port { key: "tcp_address", opening: "", request: HELLO, burst: 1 };
const UDP: Port = Port { key: "udp_address", ..TCP };

pub const GAME: Game = Game {
    name: "arena",
    config: "examples/arena/config.lua",
    changes: "",
    edits: &[],
    shared_folders: &["lualib/skyloom"],
    ports: &[WEB, TCP, UDP],
    victims: &["main"],
    reloadable: &["examples/arena/lobby.lua", "examples/arena/matches.lua"],
    visit,
};

fn ask(bot: &mut Bot, action: &str, request: &Value) -> io::Result<Value> {
    let (status, body) = bot.node.connect(&WEB)?.http(&format!("POST /lobby/{action}"), &request.to_string())?;
    bot.answers += 1;
    match status {
        200 => Ok(serde_json::from_str(&body)?),
        400 => Err(io::Error::other(body)),
        _ => Err(wrong((status, body))),
    }
}

/// It has no simulation, and so sends no hashes. Now and then it drops its connection, and comes back.
fn fly(bot: &mut Bot, ticket: &str) -> io::Result<()> {
    let ways = [(Transport::Websocket, &WEB), (Transport::Tcp, &TCP), (Transport::Udp, &UDP)];
    let (mut client, began) = (Client::new(ticket, bot.random.u64(..)), Instant::now());
    let (mut link, mut frames, mut heard_at) = (None, 0, Instant::now());
    let last_frame = if bot.random.u8(..4) == 0 { 100 } else { u32::MAX };
    while frames < last_frame && !(frames > 0 && bot.is_calm.load(Relaxed)) {
        let (now, mut bytes) = (began.elapsed(), Vec::new());
        if client.needs_connection(now) || frames > 0 && bot.random.u8(..100) == 0 {
            let (transport, port) = bot.random.choice(ways).unwrap();
            link = Some(Link::open(transport, bot.node.address(port).as_socket().unwrap())?);
            client.connect(now);
        }
        let received = link.as_mut().map_or(Ok(()), |link| link.receive(&mut bytes, now));
        client.receive(&bytes, now);
        while let Some(event) = client.next_event() {
            match event {
                Event::Frame(_) => (frames, heard_at, bot.answers) = (frames + 1, Instant::now(), bot.answers + 1),
                Event::Closed(bye) if bye.code == ByeCode::Ended => return Ok(()),
                // It has come back too late.
                Event::Closed(bye) if bye.code == ByeCode::Denied && frames > 140 => return Ok(()),
                Event::Closed(bye) => return Err(io::Error::other(bye)),
                _ => {}
            }
        }
        client.input(bot.random.i64(0..32));
        received.and_then(|()| link.as_mut().map_or(Ok(()), |link| link.send(&client.take_output(now), now)))?;
        if heard_at.elapsed() > bot.node.plan.deadline {
            return Err(io::Error::new(ErrorKind::TimedOut, format!("no frame has followed {frames}")));
        }
        thread::sleep(Duration::from_millis(40));
    }
    Ok(())
}

fn visit(bot: &mut Bot) -> io::Result<()> {
    if let Some(replay) = ask(bot, "list", &json!({}))?["replays"][0]["id"].as_str() {
        bot.node.connect(&WEB)?.http(&format!("HEAD /replays/{replay}.replay"), "")?;
    }
    let wish = json!({ "name": "bot", "ships": bot.random.u8(2..=4), "seconds": 5 });
    let seat = ask(bot, "create", &wish)?;
    ask(bot, "start", &seat)?;
    let view = ask(bot, "look", &seat)?;
    fly(bot, view["ticket"].as_str().ok_or_else(|| wrong(&view))?)
}
