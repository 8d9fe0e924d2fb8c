//! The gateway's way from values to a socket. It makes no Lua string: in a service with thousands of clients, interning
//! one is a wait for memory, and so is collecting it.

use skyloom_kernel::socket::{Data, Priority, SocketId};
use skyloom_lua::{Library, Stack, entry};

use crate::{json, websocket};

pub static LIBRARIES: &[&Library] = &[&OUTPUT];

static OUTPUT: Library = Library { name: c"skyloom.private.gateway.output", functions: &[(c"send", entry(send))] };

/// Takes the socket, whether it is a WebSocket, the most bytes of JSON, and the message's items.
fn send(stack: Stack) -> i32 {
    let (id, is_websocket, limit) = (SocketId(stack.check_fits(1)), stack.is_true(2), stack.check_fits::<u32>(3));
    stack.with_buffer(|out| {
        json::append_list(stack, 4, out);
        let size = out.len();
        if size > limit as usize {
            stack.raise(format_args!("its JSON takes over {limit} bytes"));
        }
        if is_websocket {
            websocket::append_text_header(size, out);
        } else {
            out.extend((size as u32).to_be_bytes());
        }
        out.rotate_left(size);
        stack.service().node().socket_write(id, Data::Borrowed(out), Priority::Normal);
        0
    })
}
