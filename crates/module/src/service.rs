use crate::{Context, Handle, Kind, Value};

/// Any error. `?` works on the standard ones, and `Err("text".into())` makes one.
pub type Error = Box<dyn std::error::Error + Send + Sync>;

/// The result of a service's work. An error is logged, and fails the call being served with its text.
pub type Result<T> = std::result::Result<T, Error>;

/// A service written in Rust.
///
/// Its methods never overlap, but each may run on a different worker thread, and none may block. A panic ends this
/// service alone and fails every call that it owes. It is dropped when it exits or is killed.
pub trait Service: Sized + Send + 'static {
    /// Creates the service from the launch words after the module's name. An error fails the launch.
    fn start(context: &mut Context<Self>, parameter: &str) -> Result<Self>;

    /// Handles a `"lua"` message. For a call, the result is the reply, unless [`Context::defer`] took it over.
    fn handle(&mut self, context: &mut Context<Self>, arguments: Vec<Value>) -> Result<Vec<Value>>;

    /// Handles a message of any other protocol. Nothing is replied unless this fails or uses [`Context::defer`].
    fn handle_raw(&mut self, context: &mut Context<Self>, message: RawMessage<'_>) -> Result<()> {
        let _ = context;
        Err(format!("no handler for messages of type {}", message.kind.0).into())
    }
}

/// A message whose bytes have not been unpacked.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct RawMessage<'a> {
    /// Its protocol.
    pub kind: Kind,
    /// Its sender.
    pub source: Handle,
    /// Zero for a send. Gates put the socket id here.
    pub session: i32,
    /// Its content.
    pub bytes: &'a [u8],
}
