//! Messages to send, each as one string. No argument can add a line of its own.

use std::io::Write;

use skyloom_lua::Stack;

fn is_token(text: &[u8]) -> bool {
    !text.is_empty() && text.iter().all(|&byte| byte.is_ascii_graphic() && byte != b':')
}

fn append(out: &mut Vec<u8>, parts: &[&[u8]]) {
    parts.iter().for_each(|part| out.extend_from_slice(part));
}

fn text<'a>(stack: Stack, index: i32) -> &'a [u8] {
    stack.bytes(index).unwrap_or_else(|| stack.stringify(index))
}

/// Gives header lines with one more.
pub fn add_field(stack: Stack) -> i32 {
    stack.set_top(3);
    let (lines, name, value) = (stack.check_bytes(1), text(stack, 2), text(stack, 3));
    if !is_token(name) {
        stack.raise(format_args!("\"{}\" cannot be a header's name", name.escape_ascii()));
    }
    if value.iter().any(|byte| matches!(byte, b'\r' | b'\n' | 0)) {
        stack.raise(format_args!("the value of header {} holds a line end or a zero byte", name.escape_ascii()));
    }
    stack.push_with(|out| append(out, &[lines, name, b": ", value, b"\r\n"]))
}

/// Takes the method, the path, header lines and the body.
pub fn request(stack: Stack) -> i32 {
    let [method, path, lines, body] = [1, 2, 3, 4].map(|index| stack.check_bytes(index));
    if !is_token(method) {
        stack.raise(format_args!("\"{}\" cannot be an HTTP method", method.escape_ascii()));
    }
    stack.push_with(|out| {
        append(out, &[method, if path.is_empty() { b" /" } else { b" " }]);
        for &byte in path {
            if byte == b' ' || byte.is_ascii_control() { _ = write!(out, "%{byte:02X}") } else { out.push(byte) }
        }
        append(out, &[b" HTTP/1.1\r\n", lines, b"\r\n", body]);
    })
}

/// Takes the status, header lines, a body if its length is to be stated, and whether to leave that body out.
pub fn response(stack: Stack) -> i32 {
    let (status, lines) = (stack.check_fits::<u16>(1), stack.check_bytes(2));
    let (body, head_only) = (stack.optional(3, Stack::check_bytes), stack.is_true(4));
    stack.push_with(|out| {
        _ = write!(out, "HTTP/1.1 {status:03} ");
        append(out, &[reason(status).as_bytes(), b"\r\n", lines]);
        if let Some(body) = body {
            _ = write!(out, "content-length: {}\r\n", body.len());
        }
        append(out, &[b"\r\n", body.filter(|_| !head_only).unwrap_or_default()]);
    })
}

fn reason(status: u16) -> &'static str {
    match status {
        100 => "Continue",
        101 => "Switching Protocols",
        200 => "OK",
        201 => "Created",
        202 => "Accepted",
        203 => "Non-Authoritative Information",
        204 => "No Content",
        205 => "Reset Content",
        206 => "Partial Content",
        300 => "Multiple Choices",
        301 => "Moved Permanently",
        302 => "Found",
        303 => "See Other",
        304 => "Not Modified",
        307 => "Temporary Redirect",
        308 => "Permanent Redirect",
        400 => "Bad Request",
        401 => "Unauthorized",
        402 => "Payment Required",
        403 => "Forbidden",
        404 => "Not Found",
        405 => "Method Not Allowed",
        406 => "Not Acceptable",
        407 => "Proxy Authentication Required",
        408 => "Request Timeout",
        409 => "Conflict",
        410 => "Gone",
        411 => "Length Required",
        412 => "Precondition Failed",
        413 => "Content Too Large",
        414 => "URI Too Long",
        415 => "Unsupported Media Type",
        416 => "Range Not Satisfiable",
        417 => "Expectation Failed",
        422 => "Unprocessable Content",
        426 => "Upgrade Required",
        429 => "Too Many Requests",
        500 => "Internal Server Error",
        501 => "Not Implemented",
        502 => "Bad Gateway",
        503 => "Service Unavailable",
        504 => "Gateway Timeout",
        505 => "HTTP Version Not Supported",
        _ => "",
    }
}
