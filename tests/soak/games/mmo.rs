use std::io::{self, Write};

use serde_json::{Value, json};
use tungstenite::{HandshakeError, Message, WebSocket};

use super::{Bot, Game, Port};
use crate::link::as_io;
use crate::peer::{Peer, wrong};

const KEY: &str = "the key that all of these bots use";
const WEB: Port =
    Port { key: "web_address", opening: "", request: "GET /gateway.js HTTP/1.1\r\nHost: here\r\n\r\n", burst: 4 };
const TCP: Port = Port {
    key: "tcp_address",
    opening: concat!(
        "\0\0\0\x50",
        r#"["login",1,{"name":"hog","key":"0123456789abcdef0123456789abcdef"},"session1",1]"#
    ),
    request: concat!("\0\0\0\x0f", r#"["send","look"]"#),
    burst: 2,
};

pub const GAME: Game = Game {
    name: "mmo",
    config: "examples/mmo/config.lua",
    changes: "offer_ms = 1000",
    // So that the number of entities levels off within the warm-up.
    edits: &[("examples/mmo/player.lua", r#"define("player", {"#, r#"define("player", { idle_s = 5,"#)],
    shared_folders: &["clients"],
    ports: &[WEB, TCP],
    // Not the entities' own services: the node is meant to fail without one.
    victims: &["main", "skyloom_pubsub"],
    reloadable: &["examples/mmo/player.lua", "examples/mmo/zone.lua", "examples/mmo/rules.lua"],
    visit,
};

enum Connection {
    Tcp(Peer),
    Websocket(Box<WebSocket<Peer>>),
}

struct Session {
    connection: Connection,
    seen: Value,
}

impl Session {
    fn open(bot: &mut Bot) -> io::Result<Session> {
        if bot.random.bool() {
            return Ok(Session { connection: Connection::Tcp(bot.node.connect(&TCP)?), seen: Value::Null });
        }
        match tungstenite::client("ws://here/", bot.node.connect(&WEB)?) {
            Ok((socket, _)) => Ok(Session { connection: Connection::Websocket(socket.into()), seen: Value::Null }),
            Err(HandshakeError::Failure(error)) => Err(as_io(error)),
            Err(HandshakeError::Interrupted(_)) => unreachable!("the socket blocks"),
        }
    }

    fn peer(&mut self) -> &mut Peer {
        match &mut self.connection {
            Connection::Tcp(peer) => peer,
            Connection::Websocket(socket) => socket.get_mut(),
        }
    }

    fn send(&mut self, message: &Value) -> io::Result<()> {
        let text = message.to_string();
        match &mut self.connection {
            Connection::Tcp(peer) => peer.write_all(&[&(text.len() as u32).to_be_bytes(), text.as_bytes()].concat()),
            Connection::Websocket(socket) => socket.send(Message::text(text)).map_err(as_io),
        }
    }

    fn receive(&mut self) -> io::Result<Value> {
        let text = match &mut self.connection {
            Connection::Tcp(peer) => peer.frame(4)?,
            Connection::Websocket(socket) => {
                socket.read().map_err(as_io)?.into_text().map_err(as_io)?.as_bytes().into()
            }
        };
        Ok(serde_json::from_slice(&text)?)
    }

    fn exchange(&mut self, bot: &mut Bot, request: Value, is_answer: impl Fn(&Value) -> bool) -> io::Result<()> {
        self.peer().restart_deadline();
        self.send(&request)?;
        loop {
            let message =
                self.receive().map_err(|error| io::Error::new(error.kind(), format!("{request}: {error}")))?;
            match message[0].as_str().unwrap() {
                "welcome" => self.seen = message[3].clone(),
                "push" => self.seen = message[1].clone(),
                "ping" => self.send(&json!(["pong", self.seen]))?,
                "bye" => return Err(io::Error::other(message.to_string())),
                "reload" => return Err(io::Error::other("pushes are lost")),
                "error" if message[2] != "refused" => return Err(wrong(message)),
                _ => {}
            }
            if is_answer(&message) {
                bot.is_answered();
                return Ok(());
            }
        }
    }
}

fn visit(bot: &mut Bot) -> io::Result<()> {
    // A newcomer has gold to spend, and leaves an entity behind that must be put away.
    let name = if bot.random.bool() { format!("bot{}", bot.number) } else { format!("new{}", bot.random.u32(..)) };
    let (mut session, mut calls) = (Session::open(bot)?, 0);
    let login = json!(["login", 1, { "name": name, "key": KEY }, format!("{:016x}", bot.random.u64(..)), 1]);
    session.exchange(bot, login, |message| message[0] == "welcome")?;
    session.exchange(bot, json!(["send", "look"]), |message| message[2] == "at")?;
    while bot.stays() {
        let (other, dx, dy) = (format!("bot{}", bot.random.u8(..3)), bot.random.i8(-1..=1), bot.random.i8(-1..=1));
        session.exchange(bot, json!(["send", "walk", dx, dy]), |message| message[2] == "at")?;
        if bot.random.u8(..8) == 0 {
            session.send(&json!(["send", "say", bot.random.choice(["world", "guild"]), "hello"]))?;
        }
        let commands = [
            json!(["buy", "potion"]),
            json!(["offer", other, "potion", 3]),
            json!(["accept", other, "potion", 3]),
            json!(["withdraw"]),
            json!(["join", "miners"]),
            json!(["donate", 1]),
            json!(["leave"]),
        ];
        calls += 1;
        let mut call = vec![json!("call"), json!(calls), json!(calls - 1)];
        call.extend_from_slice(bot.random.choice(&commands).unwrap().as_array().unwrap());
        let is_answer = |message: &Value| (message[0] == "reply" || message[0] == "error") && message[1] == calls;
        session.exchange(bot, call.into(), is_answer)?;
    }
    session.send(&json!(["call", calls + 1, calls, "leave"]))?;
    session.peer().leave(&mut bot.random)
}
