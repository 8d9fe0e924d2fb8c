//! Property tests of the pack format. Bytes go to a real Lua service, which unpacks them and packs the values again.

use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use skyloom_kernel::{Body, Env, Handle, Instance, Kind, Message, Module, Node, Service, Settings};
use skyloom_lua::{Files, LuaModule};
use skyloom_module::{Table, Value};

const ECHO: &str = "local core = require 'skynet.core'
    require('skyloom.private.host').set_memory_limit(8 << 20)
    core.callback(function(_, message, size, session, source)
      local ok, bytes = pcall(function() return core.packstring(core.unpack(message, size)) end)
      core.send(source, ok and 1 or 7, session, bytes)
    end)";

/// A service that passes its messages to the test.
#[derive(Clone)]
struct Inbox(Sender<Message>);

impl Module for Inbox {
    fn launch(&self, _: &Arc<Service>, _: Option<&[u8]>) -> Result<Box<dyn Instance>, String> {
        Ok(Box::new(self.clone()))
    }
}

impl Instance for Inbox {
    fn receive(&mut self, message: Message) {
        self.0.send(message).unwrap();
    }
}

struct Rig {
    node: Arc<Node>,
    echo: Handle,
    inbox: Handle,
    replies: Receiver<Message>,
}

static RIG: LazyLock<Mutex<Rig>> = LazyLock::new(|| {
    let settings = Settings {
        virtual_time: false,
        threads: 1,
        harbor: 0,
        profile: true,
        endless_warn: Duration::from_secs(5),
        endless_kill: None,
        socket_queue_bytes: 0,
    };
    let node = Node::start(settings, Env::default()).unwrap();
    let files = Files::new(&[("lualib/loader.lua", ECHO)], &node.env);
    let (sender, replies) = mpsc::channel();
    node.add_module("snlua", Arc::new(LuaModule::new(files, &[], true)));
    node.add_module("inbox", Arc::new(Inbox(sender)));
    Mutex::new(Rig { echo: node.launch(b"snlua echo").unwrap(), inbox: node.launch(b"inbox").unwrap(), node, replies })
});

fn through_lua(bytes: &[u8]) -> Result<Vec<u8>, String> {
    let rig = RIG.lock().unwrap();
    rig.node.deliver(rig.echo, Message::new(rig.inbox, Kind::LUA, 1, Body::copy(bytes))).unwrap();
    let reply = rig.replies.recv_timeout(Duration::from_secs(30)).unwrap();
    if reply.kind == Kind::RESPONSE {
        Ok(reply.body.to_vec())
    } else {
        Err(String::from_utf8_lossy(&reply.body).into())
    }
}

/// What Lua can tell apart, as text: the order of pairs, and whether an item came as a pair, do not count.
/// A NaN key gives nothing, since Lua has no such table.
fn meaning(value: &Value) -> Option<String> {
    let Value::Table(table) = value else { return Some(format!("{value:?}")) };
    let items = (1..).map(Value::Integer).zip(&table.items);
    let (mut by_key, mut by_identity) = (std::collections::BTreeMap::new(), Vec::new());
    for (key, value) in items.chain(table.pairs.iter().map(|(key, value)| (key.clone(), value))) {
        let value = meaning(value)?;
        match key.as_integer().map_or(key, Value::Integer) {
            Value::Nil => {}
            Value::Float(key) if key.is_nan() => return None,
            key @ Value::Table(_) => by_identity.push((meaning(&key)?, value)),
            key => _ = by_key.insert(meaning(&key)?, value),
        }
    }
    by_identity.extend(by_key);
    by_identity.retain(|(_, value)| value != "Nil");
    by_identity.sort();
    Some(format!("{{{}}}", by_identity.iter().map(|(key, value)| format!("{key}={value},")).collect::<String>()))
}

fn meanings(bytes: &[u8]) -> Option<Vec<String>> {
    Value::unpack(bytes).ok()?.iter().map(meaning).collect()
}

fn value() -> impl Strategy<Value = Value> {
    let boundary = (0..63u32, -1..2i64, any::<bool>())
        .prop_map(|(bit, off, minus)| ((1 << bit) + off) * if minus { -1 } else { 1 });
    let length = prop_oneof![0..4usize, 30..43usize, Just(65535), Just(65536)];
    let scalar = prop_oneof![
        1 => Just(Value::Nil),
        1 => any::<bool>().prop_map(Value::Boolean),
        3 => boundary.prop_map(Value::Integer),
        2 => (prop::num::f64::NORMAL | prop::num::f64::INFINITE | prop::num::f64::ZERO).prop_map(Value::Float),
        1 => any::<u64>().prop_map(Value::Pointer),
        3 => prop::collection::vec(any::<u8>(), 0..8).prop_map(Value::String),
        1 => (length, any::<u8>()).prop_map(|(length, byte)| Value::String(vec![byte; length])),
    ];
    scalar.prop_recursive(4, 60, 10, |inner| {
        let items = prop_oneof![4 => prop::collection::vec(inner.clone(), 0..4), 1 => prop::collection::vec(inner.clone(), 29..33)];
        let pairs = prop_oneof![4 => 0..4usize, 1 => 15..19usize].prop_flat_map(move |count| prop::collection::vec((inner.clone(), inner.clone()), count));
        (items, pairs).prop_map(|(items, pairs)| Value::Table(Table { items, pairs }))
    })
}

fn packed() -> impl Strategy<Value = Vec<u8>> {
    prop::collection::vec(value(), 0..4)
        .prop_map(|values| Value::pack(&values).unwrap())
        .prop_filter("it fits the limit", |bytes| bytes.len() < 1 << 20)
}

/// Lua reads the bytes as the SDK does, or refuses them for what they are and not for lack of memory.
fn check(bytes: &[u8]) -> Result<(), TestCaseError> {
    match (through_lua(bytes), meanings(bytes)) {
        (Ok(again), expected) => prop_assert_eq!(Some(meanings(&again).unwrap()), expected),
        (Err(error), None) => {
            prop_assert!(error.contains("Invalid serialize stream") || error.contains("NaN"), "{}", error)
        }
        (Err(error), Some(_)) => prop_assert!(error.contains("too depth"), "{}", error),
    }
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1000, ..ProptestConfig::default() })]

    #[test]
    fn values_survive(values in prop::collection::vec(value(), 0..4)) {
        let bytes = Value::pack(&values).unwrap();
        prop_assume!(bytes.len() < 1 << 20);
        let expected: Option<Vec<_>> = values.iter().map(meaning).collect();
        prop_assert_eq!(meanings(&through_lua(&bytes).unwrap()), expected);
    }

    #[test]
    fn cut_and_changed_bytes_are_read_or_refused(
        mut bytes in packed(),
        changes in prop::collection::vec(any::<(Index, u8)>(), 0..4),
        cut in any::<Option<Index>>(),
    ) {
        bytes.push(0);
        changes.into_iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = byte);
        check(&bytes[..cut.map_or(bytes.len(), |cut| cut.index(bytes.len()))])?;
    }

    #[test]
    fn any_bytes_are_read_or_refused(
        bytes in prop::collection::vec(prop_oneof![any::<u8>(), prop::sample::select(&[0, 6, 0x0e, 0xfe, 0x22, 0x7f][..])], 0..200),
    ) {
        check(&bytes)?;
    }
}
