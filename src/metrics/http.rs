//! Just enough HTTP for a scraper: one request on each connection, and a thread for each. No worker is needed.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use prometheus_client::encoding::prometheus_text::CONTENT_TYPE;
use skyloom_kernel::Node;

const MAX_CONNECTIONS: usize = 16;
const MAX_REQUEST_BYTES: usize = 8 << 10;
const MAX_HEADERS: usize = 64;
/// For the whole request, and then again for the whole response.
const PATIENCE: Duration = Duration::from_secs(5);

/// A status line's end, and a text for the body.
type Refusal = (&'static str, String);

pub fn accept(listener: &TcpListener, node: &Arc<Node>) {
    // Each connection's thread holds a clone.
    let seats = Arc::new(());
    for stream in listener.incoming() {
        let Ok(stream) = stream else {
            // Out of descriptors, most likely, which trying at once would not mend.
            thread::sleep(Duration::from_millis(100));
            continue;
        };
        if Arc::strong_count(&seats) > MAX_CONNECTIONS {
            let refusal = ("503 Service Unavailable", format!("{MAX_CONNECTIONS} connections are open already"));
            // It fits the new socket's buffer, so this does not wait.
            _ = send(&stream, response(Err(refusal), true).as_bytes());
            continue;
        }
        let (seat, node) = (seats.clone(), node.clone());
        let spawned = thread::Builder::new().name("metrics-client".into()).spawn(move || {
            serve(&stream, &node);
            drop(seat);
        });
        if let Err(error) = spawned {
            log::warn!("cannot start a thread for a scrape: {error}");
        }
    }
}

fn serve(mut stream: &TcpStream, node: &Node) {
    let request = read_request(stream);
    let has_body = !request.as_ref().is_ok_and(|(method, _)| method == "HEAD");
    let page = request.and_then(|(method, target)| match (&*method, target.split('?').next()) {
        ("GET" | "HEAD", Some("/metrics")) => Ok(super::page::render(node)),
        ("GET" | "HEAD", _) => Err(("404 Not Found", "the metrics are at /metrics".into())),
        _ => Err(("405 Method Not Allowed", "use GET".into())),
    });
    _ = send(stream, response(page, has_body).as_bytes());
    // Closing over unread input would reset the connection, and the client might lose the response.
    _ = stream.set_nonblocking(true).and_then(|()| stream.read(&mut vec![0; 64 << 10]));
}

/// Gives the method and the target.
fn read_request(mut stream: &TcpStream) -> Result<(String, String), Refusal> {
    let too_large = || {
        let limits = format!("a request may have {MAX_REQUEST_BYTES} bytes and {MAX_HEADERS} headers");
        ("431 Request Header Fields Too Large", limits)
    };
    let (deadline, mut buffer, mut filled) = (Instant::now() + PATIENCE, [0; MAX_REQUEST_BYTES], 0);
    while filled < buffer.len() {
        let armed = time_left(deadline).and_then(|left| stream.set_read_timeout(Some(left)));
        filled += match armed.and_then(|()| stream.read(&mut buffer[filled..])) {
            Ok(0) => return Err(("400 Bad Request", "the request is cut short".into())),
            Ok(count) => count,
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            Err(_) => return Err(("408 Request Timeout", format!("a request may take {} s", PATIENCE.as_secs()))),
        };
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut request = httparse::Request::new(&mut headers);
        match request.parse(&buffer[..filled]) {
            Ok(httparse::Status::Partial) => {}
            Ok(_) => return Ok((request.method.unwrap_or_default().into(), request.path.unwrap_or_default().into())),
            Err(httparse::Error::TooManyHeaders) => return Err(too_large()),
            Err(error) => return Err(("400 Bad Request", format!("the request is not HTTP: {error}"))),
        }
    }
    Err(too_large())
}

fn response(page: Result<String, Refusal>, has_body: bool) -> String {
    let (status, content_type, body) = match page {
        Ok(page) => ("200 OK", CONTENT_TYPE, page),
        Err((status, reason)) => (status, "text/plain; charset=utf-8", reason + "\n"),
    };
    let (length, body) = (body.len(), if has_body { &*body } else { "" });
    format!(
        "HTTP/1.1 {status}\r\nContent-Type: {content_type}\r\nContent-Length: {length}\r\nAllow: GET, HEAD\r\n\
         Connection: close\r\n\r\n{body}"
    )
}

fn send(mut stream: &TcpStream, mut bytes: &[u8]) -> io::Result<()> {
    let deadline = Instant::now() + PATIENCE;
    while !bytes.is_empty() {
        stream.set_write_timeout(Some(time_left(deadline)?))?;
        match stream.write(bytes) {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            written => bytes = &bytes[written?..],
        }
    }
    Ok(())
}

fn time_left(deadline: Instant) -> io::Result<Duration> {
    Some(deadline.saturating_duration_since(Instant::now()))
        .filter(|left| !left.is_zero())
        .ok_or(ErrorKind::TimedOut.into())
}
