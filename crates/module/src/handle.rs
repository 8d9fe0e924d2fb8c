use std::fmt;

/// A service's address: 8 bits of harbor id above 24 bits of service number. Prints as `:0000002a`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Handle(pub u32);

impl Handle {
    /// The source of messages that the node itself sends, such as timers and socket events.
    pub const NOBODY: Handle = Handle(0);

    /// The id of the node that the address belongs to.
    pub fn harbor(self) -> u8 {
        (self.0 >> 24) as u8
    }
}

impl fmt::Display for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, ":{:08x}", self.0)
    }
}
