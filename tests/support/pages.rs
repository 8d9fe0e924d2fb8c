//! A server of fixed files for a browser.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use super::PATIENCE;
use super::listener::Listener;

/// Each file is a path and its text. A path that ends in `.js` is a script, and any other a page.
pub fn serve_pages(files: &[(&str, &str)]) -> Listener {
    let files: HashMap<String, String> = files.iter().map(|&(path, text)| (path.into(), text.into())).collect();
    Listener::start(move |stream| _ = answer(&stream, &files))
}

fn answer(mut stream: &TcpStream, files: &HashMap<String, String>) -> Option<()> {
    stream.set_read_timeout(Some(PATIENCE)).ok()?;
    let head: Vec<_> =
        BufReader::new(stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let path = head.first()?.split([' ', '?']).nth(1)?;
    let (status, text) = files.get(path).map_or(("404 Not Found", ""), |text| ("200 OK", text));
    let kind = if path.ends_with(".js") { "text/javascript" } else { "text/html" };
    let fields = format!("Content-Type: {kind}; charset=utf-8\r\nContent-Length: {}\r\nConnection: close", text.len());
    stream.write_all(format!("HTTP/1.1 {status}\r\n{fields}\r\n\r\n{text}").as_bytes()).ok()
}
