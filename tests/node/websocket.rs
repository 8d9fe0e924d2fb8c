//! A node's WebSocket server and client, against `tungstenite`, which holds both to the standard.

use std::net::{TcpListener, TcpStream};

use tungstenite::protocol::CloseFrame;
use tungstenite::protocol::frame::Frame;
use tungstenite::protocol::frame::coding::{CloseCode, Data, OpCode};
use tungstenite::{ClientRequestBuilder, Error, Message, WebSocket};

use crate::service;
use crate::support::{Folder, PATIENCE, Process, eventually};

const ECHO: &str = "
    local skynet, socket, websocket = require 'skynet', require 'skynet.socket', require 'http.websocket'
    local handler = { message = websocket.write, close = function(_, ...) skynet.error('closed:', ...) end }
    skynet.start(function()
      local listener, _, port = socket.listen('127.0.0.1', 0)
      socket.start(listener, function(id) websocket.accept(id, handler, 'ws', nil, { protocols = { 'game.v2' } }) end)
      skynet.error('port', port)
    end)";

fn game(main: &str) -> Folder {
    Folder::new().with("config.lua", "thread = 2").with("service/main.lua", main)
}

fn connect(node: &Process) -> WebSocket<TcpStream> {
    let address = format!("127.0.0.1:{}", node.await_output(r"port (\d+)\n"));
    let stream = TcpStream::connect(&address).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    let request = ClientRequestBuilder::new(format!("ws://{address}/play").parse().unwrap());
    let request = request.with_sub_protocol("game.v1").with_sub_protocol("game.v2");
    let (client, response) = tungstenite::client(request, stream).unwrap();
    assert_eq!(response.headers()["sec-websocket-protocol"], "game.v2");
    client
}

#[test]
fn a_standard_client_talks_to_a_node() {
    let game = game(ECHO);
    let node = game.start();
    let mut client = connect(&node);

    let binary = |size: usize| Message::binary((0..size).map(|index| (index % 251) as u8).collect::<Vec<_>>());
    for message in [0, 1, 125, 126, 65535, 65536, 256 << 10].map(binary).into_iter().chain([Message::text("héllo")]) {
        client.send(message.clone()).unwrap();
        assert_eq!(client.read().unwrap(), message);
    }

    client.write(Message::Frame(Frame::message("two ", OpCode::Data(Data::Text), false))).unwrap();
    client.write(Message::Ping("beat".into())).unwrap();
    client.send(Message::Frame(Frame::message("parts", OpCode::Data(Data::Continue), true))).unwrap();
    assert_eq!(client.read().unwrap(), Message::Pong("beat".into()));
    assert_eq!(client.read().unwrap(), Message::text("two parts"));

    client.close(Some(CloseFrame { code: CloseCode::Away, reason: "bedtime".into() })).unwrap();
    assert!(matches!(client.read(), Ok(Message::Close(Some(CloseFrame { code: CloseCode::Away, .. })))));
    assert!(matches!(client.read(), Err(Error::ConnectionClosed)));
    node.await_output("closed: 1001 bedtime");
}

#[test]
fn a_standard_client_is_told_that_its_message_is_too_large() {
    let game = game(ECHO);
    let node = game.start();
    let mut client = connect(&node);
    client.send(Message::binary(vec![0; (256 << 10) + 1])).unwrap();
    assert!(matches!(client.read(), Ok(Message::Close(Some(CloseFrame { code: CloseCode::Size, .. })))));
}

#[test]
fn a_node_talks_to_a_standard_server() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let game = game(&service(&format!(
        "local websocket = require 'http.websocket'
        local id = websocket.connect 'ws://{}'
        websocket.write(id, websocket.read(id):rep(30000), 'binary')
        websocket.close(id, 4000, 'done')",
        listener.local_addr().unwrap()
    )));
    let node = game.start();
    let (stream, _) = eventually(PATIENCE, || listener.accept().ok()).unwrap_or_else(|| panic!("{}", node.output()));
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    let mut server = tungstenite::accept(stream).unwrap();

    server.write(Message::Ping("beat".into())).unwrap();
    server.send(Message::text("abc")).unwrap();
    assert_eq!(server.read().unwrap(), Message::Pong("beat".into()));
    assert_eq!(server.read().unwrap(), Message::binary("abc".repeat(30000)));
    assert_eq!(server.read().unwrap(), Message::Close(Some(CloseFrame { code: 4000.into(), reason: "done".into() })));
    node.wait().expect(0, &[]);
}
