//! A link to a server on loopback that a test can break.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread;
use std::time::Duration;

use crate::support::listener::Listener;

/// The payload of MySQL's request to commit.
const COMMIT: &[u8] = b"\x03COMMIT";
/// Just short of the silence after which the server ends a connection.
const COMMIT_DELAY: Duration = Duration::from_millis(1500);

pub struct Relay {
    listener: Listener,
    switches: Arc<Switches>,
}

#[derive(Default)]
struct Switches {
    is_cut: AtomicBool,
    is_closed: AtomicBool,
    is_slow: AtomicBool,
    delayed_commits: AtomicUsize,
    answers_to_drop: AtomicUsize,
}

impl Relay {
    pub fn to(server_port: u16) -> Relay {
        let switches = Arc::new(Switches::default());
        let shared = switches.clone();
        let listener = Listener::start(move |client| {
            if let Ok(server) = TcpStream::connect(("127.0.0.1", server_port)) {
                shared.carry(&client, &server);
            }
        });
        Relay { listener, switches }
    }

    pub fn port(&self) -> u16 {
        self.listener.port
    }

    /// While it is cut, nothing passes and nothing is refused. A connection that has lost bytes never recovers.
    pub fn set_cut(&self, is_cut: bool) {
        self.switches.is_cut.store(is_cut, SeqCst);
    }

    /// While it is slow, each commit is late in reaching the server, and its transaction stays open meanwhile.
    pub fn set_slow(&self, is_slow: bool) {
        self.switches.is_slow.store(is_slow, SeqCst);
    }

    pub fn is_delaying_a_commit(&self) -> bool {
        self.switches.delayed_commits.load(SeqCst) > 0
    }

    /// The next so many commits reach the server, and their connections close in place of the answers.
    pub fn drop_commit_answers(&self, count: usize) {
        self.switches.answers_to_drop.store(count, SeqCst);
    }

    pub fn has_answers_to_drop(&self) -> bool {
        self.switches.answers_to_drop.load(SeqCst) > 0
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.switches.is_closed.store(true, SeqCst);
    }
}

impl Switches {
    fn carry(&self, client: &TcpStream, server: &TcpStream) {
        let (awaits_commit, has_lost) = (AtomicBool::new(false), AtomicBool::new(false));
        let pump = |mut from: &TcpStream, mut to: &TcpStream, may_pass: &dyn Fn(&[u8]) -> bool| {
            _ = to.set_nodelay(true);
            let mut buffer = [0; 16384];
            while let Ok(size @ 1..) = from.read(&mut buffer) {
                if self.is_cut.load(SeqCst) {
                    has_lost.store(true, SeqCst);
                } else if has_lost.load(SeqCst) || !may_pass(&buffer[..size]) || to.write_all(&buffer[..size]).is_err()
                {
                    break;
                }
            }
            while self.is_cut.load(SeqCst) && !self.is_closed.load(SeqCst) {
                thread::sleep(Duration::from_millis(20));
            }
            _ = (from.shutdown(Shutdown::Both), to.shutdown(Shutdown::Both));
        };
        let take_one = || self.answers_to_drop.fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1)).is_ok();
        thread::scope(|scope| {
            scope.spawn(|| pump(server, client, &|_| !(awaits_commit.load(SeqCst) && take_one())));
            pump(client, server, &|request| {
                awaits_commit.store(request.ends_with(COMMIT), SeqCst);
                if request.ends_with(COMMIT) && self.is_slow.load(SeqCst) {
                    self.delayed_commits.fetch_add(1, SeqCst);
                    thread::sleep(COMMIT_DELAY);
                    self.delayed_commits.fetch_sub(1, SeqCst);
                }
                true
            });
        });
    }
}
