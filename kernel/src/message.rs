use crate::{Body, Handle, Kind};

/// What one service sends to another.
#[derive(Debug)]
pub struct Message {
    /// The sender, or [`Handle::NOBODY`] for the node itself.
    pub source: Handle,
    /// Pairs a reply with its call. Zero means that no reply is wanted.
    pub session: i32,
    /// The protocol of the body.
    pub kind: Kind,
    /// What the node knows of how the message was made.
    pub origin: Origin,
    /// The bytes.
    pub body: Body,
}

/// What a message's kind and session cannot be trusted to tell, since any service may set them to anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// A service chose the session, which may be a mere tag such as a socket id.
    Sent,
    /// The session was allocated for this message, so its sender is waiting.
    Called,
    /// The node made this socket event, and the pointer in it is real.
    Socket,
    /// The node made this log line, and it is JSON already.
    JsonLine,
}

impl Message {
    /// A message whose session, if any, the sender chose.
    #[inline]
    pub fn new(source: Handle, kind: Kind, session: i32, body: Body) -> Message {
        Message { source, session, kind, origin: Origin::Sent, body }
    }

    /// Whether somebody surely waits for a reply, so that giving none is a fault.
    #[inline]
    pub fn is_call(&self) -> bool {
        self.may_be_call()
            && (self.origin == Origin::Called || matches!(self.kind, Kind::LUA | Kind::DEBUG | Kind::SNAX))
    }

    /// Whether somebody may be waiting, and so should be told of a failure.
    #[inline]
    pub fn may_be_call(&self) -> bool {
        match self.kind {
            _ if self.session == 0 => false,
            Kind::RESPONSE | Kind::ERROR => false,
            // An error under the id of a socket or a channel could fail an unrelated call of the sender's.
            Kind::CLIENT | Kind::MULTICAST => self.origin == Origin::Called,
            _ => true,
        }
    }
}
