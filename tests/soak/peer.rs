//! A client's connection. A read fails with `TimedOut` once the last request is older than the deadline, whatever else
//! has come meanwhile.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::time::{Duration, Instant};

use fastrand::Rng;
use socket2::{SockAddr, Socket, Type};

pub struct Peer {
    input: BufReader<Socket>,
    deadline: Duration,
    asked_at: Instant,
}

pub fn wrong(answer: impl std::fmt::Debug) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, format!("{answer:?}"))
}

fn as_timeout(error: io::Error) -> io::Error {
    if error.kind() == ErrorKind::WouldBlock { ErrorKind::TimedOut.into() } else { error }
}

impl Peer {
    pub fn connect(address: &SockAddr, deadline: Duration) -> io::Result<Peer> {
        let socket = Socket::new(address.domain(), Type::STREAM, None)?;
        // Small, so that what is not read soon waits in the node.
        socket.set_recv_buffer_size(16 << 10)?;
        socket.set_write_timeout(Some(deadline))?;
        socket.connect(address)?;
        Ok(Peer { input: BufReader::new(socket), deadline, asked_at: Instant::now() })
    }

    pub fn socket(&self) -> &Socket {
        self.input.get_ref()
    }

    pub fn restart_deadline(&mut self) {
        self.asked_at = Instant::now();
    }

    pub fn ask(&mut self, request: impl AsRef<[u8]>) -> io::Result<()> {
        self.restart_deadline();
        self.write_all(request.as_ref())
    }

    pub fn line(&mut self) -> io::Result<String> {
        let mut line = String::new();
        self.read_line(&mut line)?;
        Ok(line.strip_suffix('\n').ok_or(ErrorKind::UnexpectedEof)?.into())
    }

    /// Reads a big-endian length of `width` bytes, and gives what follows.
    pub fn frame(&mut self, width: usize) -> io::Result<Vec<u8>> {
        let mut length = [0; 4];
        self.read_exact(&mut length[4 - width..])?;
        let mut body = vec![0; u32::from_be_bytes(length) as usize];
        self.read_exact(&mut body).map(|()| body)
    }

    pub fn http(mut self, request: &str, json: &str) -> io::Result<(u16, String)> {
        let fields = format!("Host: here\r\nContent-Type: application/json\r\nContent-Length: {}", json.len());
        self.ask(format!("{request} HTTP/1.0\r\n{fields}\r\n\r\n{json}"))?;
        let answer = io::read_to_string(self)?;
        let (head, body) = answer.split_once("\r\n\r\n").ok_or(ErrorKind::UnexpectedEof)?;
        Ok((head.split(' ').nth(1).and_then(|code| code.parse().ok()).ok_or_else(|| wrong(head))?, body.into()))
    }

    /// Closes, resets, or closes the sending half and waits for the node to close the other.
    pub fn leave(&mut self, random: &mut Rng) -> io::Result<()> {
        match random.u8(..3) {
            0 => _ = self.socket().set_linger(Some(Duration::ZERO)),
            1 if self.socket().shutdown(Shutdown::Write).is_ok() => {
                self.restart_deadline();
                if io::copy(self, &mut io::sink()).is_err_and(|error| error.kind() == ErrorKind::TimedOut) {
                    return Err(io::Error::new(ErrorKind::TimedOut, "a half-close was not followed by a close"));
                }
            }
            _ => {}
        }
        Ok(())
    }
}

impl BufRead for Peer {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        let left = self.deadline.checked_sub(self.asked_at.elapsed()).ok_or(ErrorKind::TimedOut)?;
        self.socket().set_read_timeout(Some(left + Duration::from_millis(1)))?;
        self.input.fill_buf().map_err(as_timeout)
    }

    fn consume(&mut self, count: usize) {
        self.input.consume(count);
    }
}

impl Read for Peer {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

impl Write for Peer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.input.get_mut().write(bytes).map_err(as_timeout)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
