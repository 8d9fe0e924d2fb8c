//! `skynet.socketdriver`. Nothing here blocks a coroutine: outcomes arrive as socket events.

mod address;
mod buffer;
mod driver;
mod inspect;

use skyloom_lua::{Library, entry};

pub use address::check_udp_address;

pub static LIBRARIES: &[&Library] = &[&DRIVER];

static DRIVER: Library = Library {
    name: c"skynet.socketdriver",
    functions: &[
        (c"listen", entry(driver::listen)),
        (c"connect", entry(driver::connect)),
        (c"bind", entry(driver::adopt)),
        (c"start", entry(driver::start)),
        (c"pause", entry(driver::pause)),
        (c"close", entry(driver::close)),
        (c"shutdown", entry(driver::shutdown)),
        (c"nodelay", entry(driver::nodelay)),
        (c"send", entry(driver::send)),
        (c"lsend", entry(driver::send_low)),
        (c"udp", entry(driver::udp)),
        (c"udp_listen", entry(driver::udp)),
        (c"udp_dial", entry(driver::udp_dial)),
        (c"udp_connect", entry(driver::udp_connect)),
        (c"udp_send", entry(driver::udp_send)),
        (c"udp_address", entry(address::udp_address)),
        (c"resolve", entry(address::resolve)),
        (c"unpack", entry(inspect::unpack)),
        (c"info", entry(inspect::info)),
        (c"header", entry(inspect::header)),
        (c"buffer", entry(buffer::new)),
        (c"push", entry(buffer::push)),
        (c"pop", entry(buffer::pop)),
        (c"readline", entry(buffer::read_line)),
        (c"readall", entry(buffer::read_all)),
        (c"clear", entry(buffer::clear)),
        (c"drop", entry(buffer::drop_block)),
        (c"str2p", entry(buffer::string_to_block)),
    ],
};
