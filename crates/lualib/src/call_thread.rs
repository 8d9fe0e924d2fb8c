//! A native service whose calls are all served by one thread of its own, so that no worker waits for a disk.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;

use skyloom_kernel::{Errand, Instance, Message, Node, Service};

/// They end when the service has. Drop each errand after its reply.
pub type Calls = Receiver<(Message, Errand)>;

pub fn launch(
    name: &str,
    service: &Arc<Service>,
    serve: impl FnOnce(&Service, &Calls) + Send + 'static,
) -> Result<Box<dyn Instance>, String> {
    let ((sender, calls), node, service) = (channel(), service.node().clone(), service.clone());
    thread::Builder::new()
        .name(name.into())
        .spawn(move || serve(&service, &calls))
        .map_err(|error| error.to_string())?;
    Ok(Box::new(Forwarder { sender, node }))
}

struct Forwarder {
    sender: Sender<(Message, Errand)>,
    node: Arc<Node>,
}

impl Instance for Forwarder {
    fn receive(&mut self, message: Message) {
        if message.is_call() {
            _ = self.sender.send((message, self.node.begin_errand()));
        }
    }
}
