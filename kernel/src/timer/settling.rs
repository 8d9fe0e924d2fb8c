//! Finding out that nothing more will happen in a node until time passes, which is when virtual time may move.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use crate::{Handle, Node};

/// How many errands are under way.
#[derive(Default)]
pub(crate) struct Errands(Arc<AtomicUsize>);

/// Work that another thread does for a service. Drop it once the outcome has been delivered.
pub struct Errand(Option<Arc<AtomicUsize>>);

impl Drop for Errand {
    fn drop(&mut self) {
        self.0.as_ref().inspect(|count| _ = count.fetch_sub(1, SeqCst));
    }
}

impl Node {
    /// Holds virtual time still for as long as the result lives.
    pub fn begin_errand(&self) -> Errand {
        Errand(self.clock.is_virtual().then(|| {
            self.errands.0.fetch_add(1, SeqCst);
            self.errands.0.clone()
        }))
    }

    /// Whether no service has work, no errand is under way, and no socket has anything to report.
    ///
    /// Two equal surveys show that every service was idle for all the time between them. So none began an errand or
    /// wrote to a socket while those were looked at, and neither delivered anything.
    pub fn is_settled(&self) -> bool {
        let Some(before) = self.survey_idle() else { return false };
        self.errands.0.load(SeqCst) == 0 && self.are_sockets_quiet() && self.survey_idle() == Some(before)
    }

    /// How many messages each service has handled, if all are idle.
    fn survey_idle(&self) -> Option<Vec<(Handle, u64)>> {
        let services = self.services.values();
        let counts = services.iter().map(|service| {
            let count = || service.activity.messages.load(SeqCst);
            let before = count();
            (service.mailbox.is_idle() && count() == before).then_some((service.handle(), before))
        });
        counts.collect()
    }
}
