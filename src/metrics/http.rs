//! Just enough HTTP for a scraper: one request on each connection, and a thread for each. No worker is needed.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::time::Duration;

use prometheus_client::encoding::prometheus_text::CONTENT_TYPE;
use skyloom_kernel::Node;

use crate::accepting;
use crate::deadline::Deadline;

const MAX_CONNECTIONS: usize = 16;
const MAX_REQUEST_BYTES: usize = 8 << 10;
const MAX_HEADERS: usize = 64;
/// For the whole request, and then again for the whole response.
const PATIENCE: Duration = Duration::from_secs(5);

/// A status line's end, and a text for the body.
type Refusal = (&'static str, String);

pub fn accept(listener: &TcpListener, node: &Arc<Node>) {
    let refusal = ("503 Service Unavailable", format!("{MAX_CONNECTIONS} connections are open already"));
    let (refusal, node) = (response(Err(refusal), true), node.clone());
    // It fits the new socket's buffer, so this does not wait.
    let refuse = |stream: &TcpStream| send(stream, &refusal);
    accepting::serve_each(listener.incoming(), "metrics-client", MAX_CONNECTIONS, refuse, move |stream| {
        serve(stream, &node)
    });
}

fn serve(mut stream: &TcpStream, node: &Node) {
    let request = read_request(stream);
    let has_body = !request.as_ref().is_ok_and(|(method, _)| method == "HEAD");
    let page = request.and_then(|(method, target)| match (&*method, target.split('?').next()) {
        ("GET" | "HEAD", Some("/metrics")) => Ok(super::page::render(node)),
        ("GET" | "HEAD", _) => Err(("404 Not Found", "the metrics are at /metrics".into())),
        _ => Err(("405 Method Not Allowed", "use GET".into())),
    });
    send(stream, &response(page, has_body));
    // Closing over unread input would reset the connection, and the client might lose the response.
    _ = stream.set_nonblocking(true).and_then(|()| stream.read(&mut vec![0; 64 << 10]));
}

/// Gives the method and the target.
fn read_request(stream: &TcpStream) -> Result<(String, String), Refusal> {
    let too_large = || {
        let limits = format!("a request may have {MAX_REQUEST_BYTES} bytes and {MAX_HEADERS} headers");
        ("431 Request Header Fields Too Large", limits)
    };
    let (mut stream, mut buffer, mut filled) = (Deadline::new(stream, PATIENCE), [0; MAX_REQUEST_BYTES], 0);
    while filled < buffer.len() {
        filled += match stream.read(&mut buffer[filled..]) {
            Ok(0) => return Err(("400 Bad Request", "the request is cut short".into())),
            Ok(count) => count,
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

fn send(stream: &TcpStream, response: &str) {
    _ = Deadline::new(stream, PATIENCE).write_all(response.as_bytes());
}
