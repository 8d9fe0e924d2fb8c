//! A service's way from launch to burial.
//!
//! Ending a service only closes its mailbox. The worker that next holds its turn drops the instance, which fails the
//! calls that it had begun, and then buries the service, which fails those still queued. So a caller hears about its
//! calls in the order that it made them.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use crate::{Body, Ending, Handle, Instance, Kind, Message, Node, Service, logger, scheduler};

impl Node {
    /// Starts a service from `module`, and logs the outcome. `command_line` is the module's name, then its parameter.
    pub fn launch(self: &Arc<Self>, command_line: &[u8]) -> Result<Handle, String> {
        self.launch_prepared(command_line, |_| {}).inspect_err(|reason| {
            let module = split_command_line(command_line).0.escape_ascii();
            self.log(scheduler::current_service(), format!("error: launch {module} FAILED: {reason}"));
        })
    }

    /// Starts a service, and lets `prepare` know its address before the service can do anything.
    pub(crate) fn launch_prepared(
        self: &Arc<Self>,
        command_line: &[u8],
        prepare: impl FnOnce(Handle),
    ) -> Result<Handle, String> {
        let (name, parameter) = split_command_line(command_line);
        let name = String::from_utf8_lossy(name);
        let module = self.module(&name)?;
        let words = || parameter.unwrap_or_default().split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
        let shown = words().take(module.words_in_label(words().next().unwrap_or_default()));
        let label = shown.fold(name.to_string(), |label, word| label + " " + &String::from_utf8_lossy(word));
        let service = self.enrol(&label)?;
        let handle = service.handle();
        self.open_account(&service);
        prepare(handle);

        // Checked after the insertion, so that a concurrent stop either sees this service or is seen here.
        let launched =
            if self.is_stopping() { Err("the node is stopping".into()) } else { module.launch(&service, parameter) };
        match launched {
            Ok(instance) => {
                *service.instance.lock() = Some(instance);
                self.log(handle, [b"LAUNCH ", name.as_bytes(), b" ", parameter.unwrap_or_default()].concat());
                scheduler::schedule(self, service);
                Ok(handle)
            }
            Err(reason) => {
                self.close(&service, Ending::Killed);
                self.bury(&service);
                Err(reason)
            }
        }
    }

    /// Gives an address to an instance that takes the mail of a thread outside the node. Nothing is logged, and the
    /// exit monitor is not told when [`Node::detach`] ends it.
    pub fn attach(self: &Arc<Self>, label: &str, instance: Box<dyn Instance>) -> Result<Arc<Service>, String> {
        let service = self.enrol(label)?;
        *service.instance.lock() = Some(instance);
        if self.is_stopping() {
            self.close(&service, Ending::Killed);
            self.bury(&service);
            return Err("the node is stopping".into());
        }
        scheduler::schedule(self, service.clone());
        Ok(service)
    }

    /// Ends what [`Node::attach`] started.
    pub fn detach(&self, service: &Arc<Service>) {
        self.close(service, Ending::Exited);
    }

    fn enrol(self: &Arc<Self>, label: &str) -> Result<Arc<Service>, &'static str> {
        self.services
            .insert(|number| Arc::new(Service::new(self.clone(), self.handle_of(number), label.into())))
            .ok_or("all 16,777,215 addresses are in use")
    }

    /// Ends the service at `handle` on behalf of `by`, which may be the same one. The message in hand is finished
    /// first, unless the monitor finds that it goes on and on.
    pub fn end(&self, handle: Handle, ending: Ending, by: Handle) {
        let Some(service) = self.find(handle) else { return };
        self.log(by, if handle == by { "KILL self".into() } else { format!("KILL :{:x}", handle.0) });
        if self.close(&service, ending) {
            let notice = Message::new(handle, Kind::CLIENT, 0, Body::EMPTY);
            _ = self.deliver(Handle(self.exit_monitor.load(Relaxed)), notice);
        }
    }

    /// Tells whether this call was the one that ended the service.
    pub(crate) fn close(&self, service: &Arc<Service>, ending: Ending) -> bool {
        if service.ending.set(ending).is_err() {
            return false;
        }
        service.activity.condemned.store(self.clock.now().0, Relaxed);
        self.drop_names(service);
        if service.mailbox.close() {
            scheduler::schedule(self, service.clone());
        }
        true
    }

    /// Frees the address of a service whose instance is gone.
    pub(crate) fn bury(&self, service: &Service) {
        self.bounce_mail(service);
        service.update_account();
        self.services.remove(Self::number_of(service.handle()));
    }

    /// Empties the mailbox of a service that has ended.
    pub(crate) fn bounce_mail(&self, service: &Service) {
        let was_logger = self.first_logger() == service.handle();
        for message in service.mailbox.drain() {
            if was_logger && message.kind == Kind::TEXT {
                logger::write_to_stderr(message.source, &message.body);
            }
            self.bounce(service.handle(), message, "");
        }
    }
}

/// The name ends at the first white space, and the parameter at the end of the line.
fn split_command_line(line: &[u8]) -> (&[u8], Option<&[u8]>) {
    let mut halves = line.splitn(2, |byte| b" \t\r\n".contains(byte));
    let name = halves.next().unwrap_or_default();
    (name, halves.next().and_then(|rest| rest.split(|byte| b"\r\n".contains(byte)).next()))
}
