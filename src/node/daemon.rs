//! The config key `daemon`. The command waits a moment for the detached node, so that a game that cannot start still
//! gives its reason and status 1.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::process;
use std::time::Duration;

use skyloom_kernel::Node;

/// A start service may take long, or never return. After this much, the start counts as a success.
const BOOT_PATIENCE: Duration = Duration::from_secs(2);
/// The first byte of the report. The reason for a failure follows it.
const BOOTED: u8 = b'+';
const FAILED: u8 = b'-';

pub struct Daemon {
    path: PathBuf,
    /// Locked for as long as the node runs.
    _pid_file: File,
    report: Option<PipeWriter>,
}

impl Daemon {
    /// Returns in the detached process. The original one exits.
    pub fn detach(path: PathBuf) -> Result<Daemon, String> {
        let pid_file = lock(&path)?;
        let detach = || {
            let (reader, writer) = io::pipe()?;
            let null = OpenOptions::new().read(true).write(true).open("/dev/null")?;
            // SAFETY: the process has one thread, and the other calls take only descriptors that are open.
            unsafe {
                match libc::fork() {
                    -1 => return Err(io::Error::last_os_error()),
                    0 => libc::setsid(),
                    _ => {
                        drop(writer);
                        await_report(reader)
                    }
                };
                (0..3).for_each(|stream| _ = libc::dup2(null.as_raw_fd(), stream));
            }
            Ok(writer)
        };
        let report = detach().map_err(|error| format!("cannot detach: {error}"))?;
        let written = pid_file.set_len(0).and_then(|()| writeln!(&pid_file, "{}", process::id()));
        let daemon = Daemon { _pid_file: pid_file, report: Some(report), path };
        if let Err(error) = written {
            let failure = format!("cannot write {}: {error}", daemon.path.display());
            daemon.finish(&Err(failure.clone()));
            return Err(failure);
        }
        Ok(daemon)
    }

    /// Lets the command return once the game has started. If the node is stopping, [`Daemon::finish`] reports instead.
    pub fn report_boot(&mut self, node: &Node) {
        node.await_boot(BOOT_PATIENCE);
        if let Some(mut report) = self.report.take_if(|_| !node.is_stopping()) {
            _ = report.write_all(&[BOOTED]);
        }
    }

    pub fn finish(self, outcome: &Result<(), String>) {
        _ = fs::remove_file(&self.path);
        if let Some(mut report) = self.report {
            _ = report.write_all(
                &outcome.as_ref().map_or_else(|reason| [&[FAILED], reason.as_bytes()].concat(), |()| vec![BOOTED]),
            );
        }
    }
}

/// The lock, not the number in the file, tells whether a node is running: a number may have been given out again.
fn lock(path: &Path) -> Result<File, String> {
    let file = OpenOptions::new().write(true).create(true).truncate(false).open(path);
    let file = file.map_err(|error| format!("cannot open the pid file {}: {error}", path.display()))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => {
            let pid = fs::read_to_string(path).unwrap_or_default();
            Err(format!("a node is already running with pid {}, says {}", pid.trim(), path.display()))
        }
        Err(TryLockError::Error(error)) => Err(format!("cannot lock the pid file {}: {error}", path.display())),
    }
}

fn await_report(mut reader: PipeReader) -> ! {
    let mut report = Vec::new();
    _ = reader.read_to_end(&mut report);
    match report.split_first() {
        Some((&BOOTED, _)) => process::exit(0),
        Some((_, reason)) => eprintln!("skyloom: {}", String::from_utf8_lossy(reason)),
        None => eprintln!("skyloom: the detached node died while it was starting"),
    }
    process::exit(1)
}
