//! One time limit for many reads or writes of a socket, so that a peer gains nothing by being slow.

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use socket2::SockRef;

/// Once its time is up, it fails with `TimedOut` or `WouldBlock`. It is never `Interrupted`.
pub struct Deadline<'a> {
    socket: SockRef<'a>,
    end: Instant,
}

impl<'a> Deadline<'a> {
    pub fn new(socket: &'a impl AsFd, patience: Duration) -> Self {
        Deadline { socket: socket.into(), end: Instant::now() + patience }
    }

    fn attempt(&self, mut transfer: impl FnMut(Option<Duration>) -> io::Result<usize>) -> io::Result<usize> {
        loop {
            let left = self.end.saturating_duration_since(Instant::now());
            // Less would be rounded to zero, which means no limit.
            if left < Duration::from_micros(1) {
                return Err(ErrorKind::TimedOut.into());
            }
            match transfer(Some(left)) {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                outcome => return outcome,
            }
        }
    }
}

impl Read for Deadline<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.attempt(|left| self.socket.set_read_timeout(left).and_then(|()| (&*self.socket).read(buffer)))
    }
}

impl Write for Deadline<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // A Unix socket starts the timeout afresh for each of its own buffers, so it gets little at a time.
        let piece = &bytes[..bytes.len().min(32 << 10)];
        self.attempt(|left| self.socket.set_write_timeout(left).and_then(|()| self.socket.send(piece)))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
