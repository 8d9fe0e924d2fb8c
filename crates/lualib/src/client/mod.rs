//! `client.socket`, for test clients. Its calls hold their worker as they hold a stand-alone interpreter, so a node that
//! uses it should be a client and nothing else.

use std::collections::BTreeMap;
use std::io::{self, BufRead, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::os::fd::AsRawFd;
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::sync::{Arc, LazyLock};
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;
use skyloom_lua::{Library, Stack, entry};

/// How many lines of standard input are read ahead.
const LINES_AHEAD: usize = 1024;

pub static LIBRARIES: &[&Library] = &[&Library {
    name: c"client.socket",
    functions: &[
        (c"connect", entry(connect)),
        (c"send", entry(send)),
        (c"recv", entry(receive)),
        (c"shutdown", entry(shutdown)),
        (c"close", entry(close)),
        (c"usleep", entry(sleep)),
        (c"readstdin", entry(read_line)),
    ],
}];

/// By descriptor. Keeping them here means that Lua code can name no other descriptor of the process.
static STREAMS: Mutex<BTreeMap<i32, Arc<TcpStream>>> = Mutex::new(BTreeMap::new());

static LINES: LazyLock<Mutex<Receiver<Vec<u8>>>> = LazyLock::new(|| {
    let (sender, receiver) = mpsc::sync_channel(LINES_AHEAD);
    thread::spawn(move || io::stdin().lock().split(b'\n').map_while(Result::ok).try_for_each(|line| sender.send(line)));
    Mutex::new(receiver)
});

fn or_raise<T>(stack: Stack, outcome: io::Result<T>) -> T {
    outcome.unwrap_or_else(|error| stack.raise_with(move |out| _ = write!(out, "socket error: {error}")))
}

fn with_stream<T>(stack: Stack, act: impl FnOnce(&TcpStream) -> io::Result<T>) -> T {
    let descriptor = stack.check_fits(1);
    let stream = STREAMS.lock().get(&descriptor).cloned();
    or_raise(stack, stream.ok_or(ErrorKind::NotConnected.into()).and_then(|stream| act(&stream)))
}

fn connect(stack: Stack) -> i32 {
    let address: (&str, u16) = (stack.check_str(1), stack.check_fits(2));
    let stream = or_raise(stack, TcpStream::connect(address));
    let descriptor = stream.as_raw_fd();
    STREAMS.lock().insert(descriptor, Arc::new(stream));
    stack.push(descriptor)
}

fn send(stack: Stack) -> i32 {
    let bytes = stack.check_bytes(2);
    with_stream(stack, |mut stream| stream.set_nonblocking(false).and_then(|()| stream.write_all(bytes)));
    0
}

fn receive(stack: Stack) -> i32 {
    let mut buffer = [0; 8192];
    let size =
        with_stream(stack, |mut stream| match stream.set_nonblocking(true).and_then(|()| stream.read(&mut buffer)) {
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => Ok(None),
            outcome => outcome.map(Some),
        });
    stack.push(size.map(|size| &buffer[..size]))
}

fn shutdown(stack: Stack) -> i32 {
    let sides = match stack.check_bytes(2) {
        b"r" => Shutdown::Read,
        b"w" => Shutdown::Write,
        b"rw" | b"wr" => Shutdown::Both,
        _ => stack.bad_argument(2, c"expected r, w or rw"),
    };
    with_stream(stack, |stream| stream.shutdown(sides));
    0
}

fn close(stack: Stack) -> i32 {
    let descriptor = stack.check_fits(1);
    STREAMS.lock().remove(&descriptor);
    0
}

fn sleep(stack: Stack) -> i32 {
    thread::sleep(Duration::from_micros(stack.check_fits::<u32>(1).into()));
    0
}

fn read_line(stack: Stack) -> i32 {
    let line = LINES.lock().try_recv();
    if line == Err(TryRecvError::Disconnected) {
        stack.service().node().stop(Ok(()));
    }
    stack.push(line.ok())
}
