//! The native `gate` service: it accepts connections, cuts their bytes into packets, and passes those on.

mod frames;

use std::collections::HashMap;
use std::sync::Arc;

use crate::socket::{Data, EventKind, Priority, SocketId};
use crate::{Body, Destination, Handle, Instance, Kind, Message, Module, Origin, Service, native};
pub use frames::{Deframer, FrameTooLarge};

const USAGE: &str = "the parameter is HEADER WATCHDOG ADDRESS TYPE MAX, as in: S .watchdog 127.0.0.1:8888 0 1024";
const LISTEN_BACKLOG: i32 = 4096;
/// A connection is not read while this many messages wait for the service that gets its packets.
const MAX_BACKLOG: usize = 1024;

pub struct GateModule;

struct Gate {
    service: Arc<Service>,
    header_size: usize,
    watchdog: Option<Handle>,
    broker: Option<Handle>,
    packet_kind: Kind,
    max_clients: usize,
    listener: SocketId,
    clients: HashMap<SocketId, Client>,
}

struct Client {
    deframer: Deframer,
    /// The agent that gets its packets, and the source that they have.
    route: Option<(Handle, Handle)>,
    paused: bool,
}

impl Module for GateModule {
    fn launch(&self, service: &Arc<Service>, parameter: Option<&[u8]>) -> Result<Box<dyn Instance>, String> {
        let words: Vec<_> =
            str::from_utf8(parameter.unwrap_or_default()).map_err(|_| USAGE)?.split_whitespace().collect();
        let [header, watchdog, address, kind, max_clients, ..] = words[..] else { return Err(USAGE.into()) };
        let (host, port) = address.rsplit_once(':').unwrap_or(("", address));
        let header_size = [("S", 2), ("L", 4)].into_iter().find_map(|(name, size)| (name == header).then_some(size));
        let (Some(header_size), Ok(port @ 1..), Ok(kind), Ok(max_clients @ 1..)) =
            (header_size, port.parse(), kind.parse(), max_clients.parse())
        else {
            return Err(USAGE.into());
        };
        let find = || service.resolve(watchdog.as_bytes()).filter(|&handle| handle != Handle::NOBODY);
        let watchdog =
            (watchdog != "!").then(|| find().ok_or(format!("there is no watchdog {watchdog}"))).transpose()?;

        let node = service.node();
        let listener = node.socket_listen(service.handle(), host.trim_matches(['[', ']']), port, LISTEN_BACKLOG);
        let listener = listener.map_err(|error| format!("cannot listen on {address}: {error}"))?;
        node.socket_start(service.handle(), listener);
        Ok(Box::new(Gate {
            service: service.clone(),
            header_size,
            watchdog,
            broker: None,
            packet_kind: if kind == 0 { Kind::CLIENT } else { Kind(kind) },
            max_clients,
            listener,
            clients: HashMap::new(),
        }))
    }
}

impl Instance for Gate {
    fn receive(&mut self, message: Message) {
        match message.kind {
            Kind::SOCKET if message.origin == Origin::Socket => {
                self.on_event(&message);
                native::free_event(message);
                return;
            }
            Kind::TEXT => self.on_command(&String::from_utf8_lossy(&message.body)),
            Kind::CLIENT => self.write(&message.body),
            Kind::RESPONSE => self.throttle(SocketId(message.session), true),
            _ => {}
        }
        if message.is_call() {
            self.service.node().bounce(self.service.handle(), message, "the native gate answers no calls");
        }
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        self.clients.keys().chain([&self.listener]).for_each(|&id| self.service.node().socket_close(id));
    }
}

impl Gate {
    fn on_command(&mut self, line: &str) {
        let node = self.service.node();
        let words: Vec<_> = line.split_whitespace().collect();
        let id = words.get(1).and_then(|id| id.parse().ok()).map(SocketId).filter(|id| self.clients.contains_key(id));
        let handle = |word: &str| match Destination::parse(word.as_bytes()) {
            Destination::Handle(handle) => handle,
            _ => Handle::NOBODY,
        };
        match (&words[..], id) {
            (["start", _], Some(id)) => node.socket_start(self.service.handle(), id),
            (["kick", _], Some(id)) => node.socket_close(id),
            (["forward", _, agent, client], Some(id)) => {
                let source = Some(handle(client)).filter(|&source| source != Handle::NOBODY);
                let route = (handle(agent), source.unwrap_or(self.service.handle()));
                self.clients
                    .entry(id)
                    .and_modify(|client| client.route = Some(route).filter(|route| route.0 != Handle::NOBODY));
            }
            (["start", _] | ["kick", _] | ["forward", _, _, _], None) => {}
            (["broker", target], _) => self.broker = self.service.resolve(target.as_bytes()),
            (["close"], _) => node.socket_close(self.listener),
            _ => self.service.log(format!("[gate] unknown command: {}", line.escape_debug())),
        }
    }

    /// The bytes end in the id of their connection.
    fn write(&self, bytes: &[u8]) {
        let addressed = bytes.split_last_chunk().filter(|(data, _)| !data.is_empty());
        let Some((data, &id)) = addressed else {
            return self.service.log("[gate] a client message needs bytes and an id");
        };
        let id = SocketId(i32::from_le_bytes(id));
        if self.clients.contains_key(&id) {
            self.service.node().socket_write(id, Data::Borrowed(data), Priority::Normal);
        }
    }

    fn on_event(&mut self, event: &Message) {
        let (head, data, text) = native::inspect_event(event);
        let (node, id, is) = (self.service.node(), SocketId(head.id), |kind: EventKind| head.kind == kind as i32);
        if let Some(data) = data {
            self.on_data(id, data);
        } else if is(EventKind::Accept) {
            let id = SocketId(head.number);
            if self.clients.len() >= self.max_clients {
                return node.socket_close(id);
            }
            self.clients.insert(id, Client { deframer: Deframer::new(self.header_size), route: None, paused: false });
            self.tell_watchdog(0, &[format!("{id} open {id} ").as_bytes(), &text[..text.len().min(31)], b":0"]);
        } else if (is(EventKind::Close) || is(EventKind::Error)) && self.clients.remove(&id).is_some() {
            node.socket_close(id);
            self.tell_watchdog(0, &[format!("{id} close").as_bytes()]);
        } else if is(EventKind::Warning) {
            self.service.log(format!("[gate] {} KiB wait to be sent on socket {id}", head.number));
        }
    }

    fn on_data(&mut self, id: SocketId, data: &[u8]) {
        // Taken out for the moment, so that packets can be sent while it is being fed.
        let Some(mut client) = self.clients.remove(&id) else { return };
        let route = self.broker.map(|broker| (broker, self.service.handle())).or(client.route);
        let fed = client.deframer.feed(data, |packet| match route {
            _ if packet.is_empty() => {}
            Some((to, source)) => {
                _ = self.service.node().deliver(to, Message::new(source, self.packet_kind, id.0, Body::copy(packet)))
            }
            None => self.tell_watchdog(id.0, &[format!("{id} data ").as_bytes(), packet]),
        });
        if let Err(FrameTooLarge(size)) = fed {
            self.service.log(format!("[gate] socket {id} is closed: it announced a packet of {size} bytes"));
            self.service.node().socket_close(id);
            return self.tell_watchdog(0, &[format!("{id} close").as_bytes()]);
        }
        self.clients.insert(id, client);
        self.throttle(id, false);
    }

    /// Keeps one client from filling a mailbox faster than it is emptied. A timer under its id has it looked at again.
    fn throttle(&mut self, id: SocketId, timer_is_due: bool) {
        let (node, gate) = (self.service.node(), self.service.handle());
        let Some(client) = self.clients.get_mut(&id).filter(|client| client.paused == timer_is_due) else { return };
        let receiver = self.broker.or(client.route.map(|route| route.0)).or(self.watchdog);
        client.paused = receiver.is_some_and(|receiver| node.backlog(receiver) >= MAX_BACKLOG);
        if client.paused {
            node.socket_pause(id, None);
            node.set_timer(gate, id.0, 1);
        } else if timer_is_due {
            node.socket_start(gate, id);
        }
    }

    fn tell_watchdog(&self, session: i32, parts: &[&[u8]]) {
        if let Some(watchdog) = self.watchdog {
            _ = self
                .service
                .node()
                .deliver(watchdog, Message::new(self.service.handle(), Kind::TEXT, session, Body::concat(parts)));
        }
    }
}
