//! Local names (`.launcher`), which vanish with their service, and global ones (`LOBBY`), which hold mail until
//! somebody claims them.

use std::collections::HashMap;

use parking_lot::{Mutex, RwLock};

use crate::{Handle, Message, Node, Service};

/// How many messages the whole node holds for global names that nobody has yet.
const MAX_HELD: usize = 65_536;

#[derive(Default)]
pub struct Names {
    /// Without their dot.
    local: RwLock<HashMap<Box<[u8]>, Handle>>,
    global: Mutex<Globals>,
}

#[derive(Default)]
struct Globals {
    owners: HashMap<Box<[u8]>, Handle>,
    held: HashMap<Box<[u8]>, Vec<Message>>,
    held_count: usize,
}

impl Node {
    /// The owner of a local name, given without its dot.
    pub fn find_local(&self, name: &[u8]) -> Option<Handle> {
        self.names.local.read().get(name).copied()
    }

    /// Gives a living service a local name, unless the name is taken. Tells whether it did.
    pub fn name_local(&self, name: &[u8], handle: Handle) -> bool {
        let mut local = self.names.local.write();
        // A service ends before it takes this lock to drop its names, so none can be added afterwards.
        let Some(service) = self.find(handle).filter(|_| !local.contains_key(name)) else { return false };
        local.insert(name.into(), handle);
        service.names.lock().push(name.into());
        true
    }

    pub(crate) fn drop_names(&self, service: &Service) {
        let mut local = self.names.local.write();
        for name in service.names.lock().drain(..) {
            local.remove(&name);
        }
    }

    /// The owner of a global name, which may have ended since.
    pub fn find_global(&self, name: &[u8]) -> Option<Handle> {
        self.names.global.lock().owners.get(name).copied()
    }

    pub(crate) fn global_names(&self) -> Vec<(Box<[u8]>, Handle)> {
        self.names.global.lock().owners.iter().map(|(name, &owner)| (name.clone(), owner)).collect()
    }

    /// Gives `handle` a global name and the mail held for it, unless a living service has it. Tells whether it did.
    pub fn name_global(&self, name: &[u8], handle: Handle) -> bool {
        let mut globals = self.names.global.lock();
        if globals.owners.get(name).is_some_and(|&owner| owner != handle && self.is_alive(owner)) {
            return false;
        }
        globals.owners.insert(name.into(), handle);
        // Delivered under the lock, so that newer messages cannot overtake them.
        for message in globals.held.remove(name).unwrap_or_default() {
            globals.held_count -= 1;
            self.deliver_or_bounce(handle, message);
        }
        true
    }

    /// Fails the calls of `caller` that are held for a global name.
    pub fn fail_held_calls(&self, name: &[u8], caller: Handle, reason: &str) {
        let mut globals = self.names.global.lock();
        let Some(held) = globals.held.get_mut(name) else { return };
        let calls: Vec<_> = held.extract_if(.., |message| message.source == caller && message.may_be_call()).collect();
        if held.is_empty() {
            globals.held.remove(name);
        }
        globals.held_count -= calls.len();
        drop(globals);
        calls.into_iter().for_each(|call| self.bounce(Handle::NOBODY, call, reason));
    }

    pub(crate) fn send_to_global(&self, name: &[u8], message: Message) {
        let mut globals = self.names.global.lock();
        if let Some(&owner) = globals.owners.get(name) {
            drop(globals);
            self.deliver_or_bounce(owner, message);
        } else if globals.held_count < MAX_HELD {
            globals.held_count += 1;
            globals.held.entry(name.into()).or_default().push(message);
        } else {
            drop(globals);
            let name = name.escape_ascii();
            let reason = format!("nobody has the global name {name}, and {MAX_HELD} messages already wait for names");
            self.log(message.source, format!("dropped a message: {reason}"));
            self.bounce(Handle::NOBODY, message, &reason);
        }
    }
}
