//! What the kernel asks of the code that services run.

use std::sync::mpsc::Sender;
use std::sync::{Arc, OnceLock};

use crate::{CallStack, Message, Service, Stamp};

/// Launches services of one sort: Lua ones, the logger, or those of one native library.
pub trait Module: Send + Sync {
    /// Makes the instance for `service`, which already has its address. Its messages wait until this returns.
    /// It runs inside the launcher's turn, so slow work belongs in the first message.
    fn launch(&self, service: &Arc<Service>, parameter: Option<&[u8]>) -> Result<Box<dyn Instance>, String>;

    /// How many words of a parameter that begins with `first_word` go into the service's label.
    fn words_in_label(&self, first_word: &[u8]) -> usize {
        let _ = first_word;
        1
    }

    /// Gives memory back to the system. Each worker runs it, when it is idle, after many services have ended.
    fn tidy(&self) {}
}

/// The state and behaviour of one service. It is dropped on a worker, outside all locks, once the service has ended.
pub trait Instance: Send {
    /// Handles the next message.
    fn receive(&mut self, message: Message);
}

/// Reaches an instance from another thread while it may be running.
///
/// `began` is the [`Service::began`] of the work that is meant. If that work has finished, nothing may happen.
pub trait Interrupter: Send + Sync {
    /// The `SIGNAL` command.
    fn signal(&self, number: i32, began: Option<Stamp>);

    /// Asks it to log where it is running.
    fn trace(&self, began: Stamp) {
        let _ = began;
    }

    /// Asks it to send where it is running.
    fn locate(&self, began: Stamp, reply: Sender<Vec<u8>>) {
        let _ = (began, reply);
    }

    /// Whether it answers [`Interrupter::sample`].
    fn can_sample(&self) -> bool {
        false
    }

    /// Asks for the call stack of the work that `service` has in hand, if any, and tells which that is.
    fn sample(&self, service: &Service, answer: Arc<OnceLock<CallStack>>) -> Option<Stamp> {
        let _ = (service, answer);
        None
    }

    /// Asks it to give up what it is running.
    fn stop(&self, began: Stamp) {
        let _ = began;
    }

    /// What it has allocated, if it keeps count.
    fn heap_size(&self) -> Option<HeapSize> {
        None
    }
}

/// The memory that one instance holds.
#[derive(Clone, Copy, Debug)]
pub struct HeapSize {
    /// In all.
    pub bytes: usize,
    /// The allocations that those make up.
    pub blocks: usize,
}
