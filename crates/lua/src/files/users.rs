use parking_lot::Mutex;
use skyloom_kernel::{Handle, Service};

/// The services that have loaded one file, so that a reload troubles no others.
#[derive(Default)]
pub struct Users(Mutex<Vec<Handle>>);

impl Users {
    /// Repeats and services that have ended are dropped only when the list is full, which keeps a load cheap.
    pub fn add(&self, service: &Service) {
        let mut users = self.0.lock();
        if users.len() == users.capacity() {
            users.sort_unstable_by_key(|user| user.0);
            users.dedup();
            users.retain(|&user| service.node().is_alive(user));
            let room = users.len();
            users.shrink_to(2 * room);
            users.reserve_exact(room.max(4));
        }
        users.push(service.handle());
    }

    pub fn list(&self) -> Vec<Handle> {
        self.0.lock().clone()
    }
}
