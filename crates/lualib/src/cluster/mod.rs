//! The bytes of `skynet.cluster`. Its policy is in `service/cluster*.lua`.

mod decoder;
mod frame;
pub mod fuzzing;
mod link;
mod parts;
mod proof;
#[cfg(test)]
mod tests;

use skyloom_lua::{Library, Stack, entry};

pub static LIBRARIES: &[&Library] = &[&CORE, &WIRE];

static CORE: Library = Library { name: c"skynet.cluster.core", functions: &[(c"isname", entry(is_name))] };

static WIRE: Library = Library {
    name: c"skyloom.private.cluster.wire",
    functions: &[
        (c"link", entry(link::new)),
        (c"feed", entry(link::feed)),
        (c"next_request", entry(link::next_request)),
        (c"next_response", entry(link::next_response)),
        (c"time_limit", entry(link::time_limit)),
        (c"write_request", entry(link::write_request)),
        (c"write_trace", entry(link::write_trace)),
        (c"write_response", entry(link::write_response)),
        (c"flush", entry(link::flush)),
        (c"challenge", entry(proof::challenge)),
        (c"prove", entry(proof::prove)),
        (c"verify", entry(proof::verify)),
        (c"is_loopback", entry(proof::is_loopback)),
        (c"process_name", entry(process_name)),
    ],
};

fn is_name(stack: Stack) -> i32 {
    if stack.bytes(1).is_some_and(|name| name.starts_with(b"@")) { stack.push(true) } else { 0 }
}

/// The host's name and the process id, which tell one node's traces from another's.
fn process_name(stack: Stack) -> i32 {
    let name = || {
        let host = std::fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or_default();
        format!("{}{}", host.trim_end(), std::process::id())
    };
    stack.push(name())
}
