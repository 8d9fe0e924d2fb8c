//! One Lua service, from its first message to its end.

use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::Arc;

use skyloom_kernel::{Body, Ending, Handle, Instance, Kind, Message, Service};
use skyloom_module::{Value, values};

use crate::files::{self, Loaded};
use crate::interrupt::Remote;
use crate::runtime::Runtime;
use crate::scheduler::{Incoming, Scheduler};
use crate::vm::{Anchor, Stack, Type, Vm, entry};

/// The longest error text that is passed to another service.
const MAX_REASON: usize = 4096;

/// What the native functions of one VM know.
pub struct Host {
    pub service: Arc<Service>,
    pub runtime: Arc<Runtime>,
    pub remote: Arc<Remote>,
    pub scheduler: Scheduler,
    pub loaded: Loaded,
    pub receiver: Cell<Receiver>,
    /// The buffer that the kernel will free when the message in hand is done.
    pub lent: Cell<(*mut c_void, usize)>,
    /// Why the running code is being abandoned, from then until it is gone.
    pub stopped: RefCell<Option<Vec<u8>>>,
    pub phase: Cell<Phase>,
    warnings: RefCell<Warnings>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    MainChunk,
    Serving,
    Closing,
}

/// What gets the service's messages.
#[derive(Clone, Copy)]
pub enum Receiver {
    Nobody,
    Scheduler,
    /// A function given to `core.callback`.
    Callback {
        function: Anchor,
        keeps_buffers: bool,
    },
}

/// The state of Lua's `warn`.
#[derive(Default)]
struct Warnings {
    on: bool,
    unfinished: Vec<u8>,
}

pub struct LuaService {
    service: Arc<Service>,
    state: State,
}

enum State {
    /// The VM is made in the service's own first turn, not in the launcher's.
    Launched {
        runtime: Arc<Runtime>,
        remote: Arc<Remote>,
        words: Vec<u8>,
    },
    Running(Vm),
    Failed,
}

impl LuaService {
    pub fn new(service: &Arc<Service>, runtime: Arc<Runtime>, words: &[u8]) -> LuaService {
        let remote = Arc::new(Remote::new(service));
        service.set_interrupter(remote.clone());
        // This only gives the service its first turn.
        _ = service.node().deliver(service.handle(), Message::new(Handle::NOBODY, Kind::SYSTEM, 0, Body::EMPTY));
        LuaService { service: service.clone(), state: State::Launched { runtime, remote, words: words.to_vec() } }
    }

    #[cold]
    fn boot(&mut self) {
        let State::Launched { runtime, remote, words } = std::mem::replace(&mut self.state, State::Failed) else {
            return;
        };
        let host = Host {
            service: self.service.clone(),
            runtime,
            remote,
            scheduler: Scheduler::default(),
            loaded: Loaded::default(),
            receiver: Cell::new(Receiver::Nobody),
            lent: Cell::new((words.as_ptr().cast_mut().cast(), words.len())),
            stopped: RefCell::new(None),
            phase: Cell::new(Phase::MainChunk),
            warnings: RefCell::default(),
        };
        let Some(vm) = Vm::new(host) else { return fail_start(&self.service, b"not enough memory") };
        let (main, host) = (vm.main(), vm.main().host());
        self.state = State::Running(vm);

        main.push(entry(run_loader));
        let outcome = host.call_reporting(main, 0);
        host.lent.set(NOTHING_LENT);
        host.phase.set(Phase::Serving);
        match outcome {
            _ if self.service.ending().is_some() => {}
            Err(reason) => fail_start(&self.service, &reason),
            Ok(()) if matches!(host.receiver.get(), Receiver::Nobody) && !self.service.has_native_callback() => {
                self.service.log("the main chunk never called skynet.start, so the service ends here");
                self.service.node().end(self.service.handle(), Ending::Exited, self.service.handle());
            }
            Ok(()) => {}
        }
    }
}

const NOTHING_LENT: (*mut c_void, usize) = (ptr::null_mut(), 0);

impl Instance for LuaService {
    fn receive(&mut self, message: Message) {
        if let State::Running(vm) = &self.state {
            return vm.main().host().receive(vm.main(), message);
        }
        self.boot();
        // Somebody who guessed the address may have got in before the message from `new`.
        if (message.source, message.kind) != (Handle::NOBODY, Kind::SYSTEM) {
            self.service.node().bounce(self.service.handle(), message, "it had not started");
        }
    }
}

impl Drop for LuaService {
    fn drop(&mut self) {
        let killed = self.service.ending() == Some(Ending::Killed);
        if let State::Running(vm) = &self.state {
            let host = vm.main().host();
            host.phase.set(Phase::Closing);
            if !killed {
                host.close_tasks(vm.main());
            }
            let ended = if killed { "was killed" } else { "exited" };
            host.fail_all_requests(&format!("{} {ended} before it replied", self.service.label()));
        }
        tell_launcher(&self.service, &values!["REMOVE", self.service.handle(), killed]);
    }
}

/// Sets up the VM, and runs the loader script on the launch words, which are lent as if they were a message.
fn run_loader(stack: Stack) -> i32 {
    let host = stack.host();
    stack.open_libraries();
    host.scheduler.create_tables(stack);
    stack.push_globals();
    stack.push_field(-1, c"package");
    host.runtime.install_searchers(stack);
    stack.pop(1);
    if host.service.node().clock.is_virtual() {
        stack.push_globals();
        stack.push_field(-1, c"require");
        stack.push("skyloom.private.test.calendar");
        stack.call(1, 0);
        stack.pop(1);
    }
    files::push_loader(stack);
    let (words, size) = host.lent.get();
    stack.push(stack.view_block(words, size));
    stack.call(1, 0);
    0
}

pub fn tell_launcher(service: &Service, request: &[Value]) {
    if let (Some(launcher), Ok(bytes)) = (service.node().find_local(b"launcher"), Value::pack(request)) {
        _ = service.node().deliver(launcher, Message::new(service.handle(), Kind::LUA, 0, Body::copy(&bytes)));
    }
}

/// Ends a service that could not start, and with it the node if that cannot do without.
pub fn fail_start(service: &Service, reason: &[u8]) {
    let node = service.node();
    if service.ending().is_some() {
        return;
    }
    if node.is_essential(service.handle()) {
        return node.stop(Err(String::from_utf8_lossy(reason).into_owned()));
    }
    tell_launcher(service, &values!["ERROR", shortened(reason)]);
    node.end(service.handle(), Ending::Exited, service.handle());
}

pub fn shortened(reason: &[u8]) -> &[u8] {
    &reason[..reason.len().min(MAX_REASON)]
}

impl Host {
    #[inline(always)]
    fn receive(&self, main: Stack, message: Message) {
        match self.receiver.get() {
            Receiver::Scheduler => {
                self.lent.set(message.body.as_raw());
                self.dispatch(main, Incoming::of(&message));
            }
            Receiver::Callback { function, keeps_buffers: true } => {
                self.run_callback(main, function, Incoming::of(&ManuallyDrop::new(message)));
            }
            Receiver::Callback { function, keeps_buffers: false } => {
                self.lent.set(message.body.as_raw());
                self.run_callback(main, function, Incoming::of(&message));
            }
            Receiver::Nobody => self.service.node().bounce(self.service.handle(), message, "it has not started"),
        }
        self.lent.set(NOTHING_LENT);
    }

    fn run_callback(&self, main: Stack, function: Anchor, incoming: Incoming) {
        self.scheduler.unclaimed.set(Some(incoming));
        main.push_anchored(function);
        let arguments = main.push((i32::from(incoming.kind.0), incoming.buffer, incoming.session, incoming.source));
        let outcome = self.call_reporting(main, arguments);
        if let (Err(reason), Some(incoming)) = (outcome, self.scheduler.unclaimed.take()) {
            self.fail_request(incoming.request(), &reason);
        }
    }

    /// Calls a function on the main thread. An error is logged with its traceback, and its text is given.
    fn call_reporting(&self, main: Stack, arguments: i32) -> Result<(), Vec<u8>> {
        fn log_traceback(stack: Stack) -> i32 {
            let mut report = error_text(stack);
            stack.write_traceback(1, &mut report);
            stack.service().log(report);
            1
        }
        main.push(entry(log_traceback));
        main.insert(1);
        let succeeded = main.try_call_handled(arguments, 0, 1);
        let outcome = match self.take_stop() {
            Some(reason) => Err(reason),
            None if succeeded => Ok(()),
            None => Err(error_text(main)),
        };
        main.set_top(0);
        outcome
    }

    /// Why the code that has just come back was abandoned, if it was. Lua code can run again afterwards.
    #[inline]
    pub fn take_stop(&self) -> Option<Vec<u8>> {
        self.stopped.take().inspect(|_| self.remote.clear())
    }

    /// Takes a piece of a Lua warning, such as the report of an error in a finalizer.
    pub fn warn(&self, piece: &[u8], continued: bool) {
        let mut warnings = self.warnings.borrow_mut();
        warnings.unfinished.extend_from_slice(piece);
        if continued {
            return;
        }
        match &std::mem::take(&mut warnings.unfinished)[..] {
            b"@on" => warnings.on = true,
            b"@off" => warnings.on = false,
            text if warnings.on || text.starts_with(b"error in __gc") => {
                self.service.log([b"Lua warning: ", text].concat())
            }
            _ => {}
        }
    }
}

/// The text of the error on top, which stays there. It never raises.
pub fn error_text(stack: Stack) -> Vec<u8> {
    fn stringify(stack: Stack) -> i32 {
        stack.stringify(1);
        1
    }
    let kind = stack.type_of(-1);
    if kind == Type::String {
        return stack.check_bytes(-1).to_vec();
    }
    stack.push(entry(stringify));
    stack.push_copy(-2);
    let text = if stack.try_call(1, 1) { stack.bytes(-1).map(<[u8]>::to_vec) } else { None };
    stack.pop(1);
    text.unwrap_or_else(|| format!("(the error is a {} that cannot be printed)", kind.name()).into_bytes())
}
