//! One connection's encryption.

use std::io::{self, Read, Write};

use rustls::Connection;

use super::Outcome;

/// Empty once closed, so that its buffers need not wait for Lua's collector.
#[derive(Default)]
pub struct Session(Option<Box<Connection>>);

impl Session {
    pub fn new(mut connection: Connection) -> Session {
        // Output is taken at once, and the socket has its own limit.
        connection.set_buffer_limit(None);
        Session(Some(Box::new(connection)))
    }

    fn open(&mut self) -> Outcome<&mut Connection> {
        Ok(self.0.as_deref_mut().ok_or("the session is closed")?)
    }

    pub fn is_handshaking(&self) -> bool {
        self.0.as_ref().is_none_or(|connection| connection.is_handshaking())
    }

    /// Appends the plain text, and tells whether the peer has ended its stream.
    pub fn decrypt(&mut self, mut records: &[u8], out: &mut Vec<u8>) -> Outcome<bool> {
        let connection = self.open()?;
        while !records.is_empty() {
            let taken = connection.read_tls(&mut records)?;
            let state = connection.process_new_packets()?;
            let start = out.len();
            out.resize(start + state.plaintext_bytes_to_read(), 0);
            connection.reader().read_exact(&mut out[start..])?;
            if state.peer_has_closed() || taken == 0 {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn encrypt(&mut self, text: &[u8], out: &mut Vec<u8>) -> Outcome<()> {
        let connection = self.open()?;
        connection.writer().write_all(text)?;
        Ok(take_records(connection, out)?)
    }

    /// Appends the alert that tells the peer its input is whole.
    pub fn close(&mut self, out: &mut Vec<u8>) {
        if let Some(mut connection) = self.0.take().filter(|connection| !connection.is_handshaking()) {
            connection.send_close_notify();
            _ = take_records(&mut connection, out);
        }
    }
}

fn take_records(connection: &mut Connection, out: &mut Vec<u8>) -> io::Result<()> {
    while connection.wants_write() {
        connection.write_tls(out)?;
    }
    Ok(())
}
