/// A message's type, which selects the protocol that reads its bytes. Numbers above 12 are the game's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Kind(pub u8);

impl Kind {
    /// Plain text, such as a log line.
    pub const TEXT: Kind = Kind(0);
    /// The reply to a call, or a timer that is due.
    pub const RESPONSE: Kind = Kind(1);
    /// A publication on a multicast channel.
    pub const MULTICAST: Kind = Kind(2);
    /// A packet from or for a player. Its session is usually a socket id.
    pub const CLIENT: Kind = Kind(3);
    /// A notice from the node, such as SIGHUP for the logger.
    pub const SYSTEM: Kind = Kind(4);
    /// A socket event.
    pub const SOCKET: Kind = Kind(6);
    /// The failure of a call. The bytes, if any, say why.
    pub const ERROR: Kind = Kind(7);
    /// A request of the debug protocol.
    pub const DEBUG: Kind = Kind(9);
    /// Packed Lua values.
    pub const LUA: Kind = Kind(10);
    /// A request to a snax service.
    pub const SNAX: Kind = Kind(11);
    /// The trace tag of the sender's next request.
    pub const TRACE: Kind = Kind(12);
}
