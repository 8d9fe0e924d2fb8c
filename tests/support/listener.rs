//! A test's own server on loopback, with a thread for each connection.

use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread::{self, JoinHandle};

use socket2::SockRef;

/// Its port is free again once this is dropped.
pub struct Listener {
    pub port: u16,
    is_stopping: Arc<AtomicBool>,
    accepting: Option<JoinHandle<()>>,
}

impl Listener {
    pub fn start(serve: impl Fn(TcpStream) + Send + Sync + 'static) -> Listener {
        let (listener, serve) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(serve));
        let (port, is_stopping) = (listener.local_addr().unwrap().port(), Arc::new(AtomicBool::new(false)));
        let stop = is_stopping.clone();
        let accepting = thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !stop.load(SeqCst)) {
                let serve = serve.clone();
                thread::spawn(move || serve(stream));
            }
            close(listener);
        });
        Listener { port, is_stopping, accepting: Some(accepting) }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.is_stopping.store(true, SeqCst);
        _ = TcpStream::connect(("127.0.0.1", self.port));
        _ = self.accepting.take().map(JoinHandle::join);
    }
}

/// A child that another test is just starting has a copy of each descriptor, which a mere drop would leave listening.
pub fn close(listener: TcpListener) {
    _ = SockRef::from(&listener).shutdown(Shutdown::Both);
}
