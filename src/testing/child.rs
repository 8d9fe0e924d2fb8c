//! Starting the process that runs a file, and following it to its end.

use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, PipeReader, Read};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::{Duration, Instant};
use std::{env, mem, thread};

use super::Options;
use super::events::{Event, Marker};
use super::report::{Case, Report};

/// A child keeps the time limits itself. It is killed if it overruns one by this much.
const OVERRUN: Duration = Duration::from_secs(20);
/// How long the pipe may stay open after the child, as when a test has left a program running.
const LINGER: Duration = Duration::from_secs(2);
const LOOK_EVERY: Duration = Duration::from_millis(50);
/// A longer line is read as several.
const MAX_LINE_BYTES: u64 = 8192;

/// Runs a file's tests, but for the first `after`. If the node is lost in one, gives its number.
pub fn run(
    options: &Options,
    file: &Path,
    after: i64,
    report: &mut Report,
    interrupted: &AtomicBool,
) -> Result<Option<i64>, String> {
    let folder = tempfile::Builder::new().prefix("skyloom-test-").rand_bytes(12).tempdir();
    let folder = folder.map_err(|error| format!("cannot make a temporary folder: {error}"))?;
    let (mut child, lines) =
        spawn(options, file, after, folder.path()).map_err(|error| format!("cannot start a node: {error}"))?;
    let marker = Marker::of(folder.path());

    let (mut case, mut ending, mut has_exited) = (Case::default(), None, false);
    let mut deadline = Instant::now() + Duration::from_millis(options.timeout_ms) + OVERRUN;
    let mut lingered = Duration::ZERO;
    while (has_exited || Instant::now() < deadline) && lingered < LINGER && !interrupted.load(Relaxed) {
        let began = Instant::now();
        match lines.recv_timeout(LOOK_EVERY) {
            Ok(line) => match marker.read(&line) {
                None if ending.is_none() => case.log(line),
                None => {}
                Some(Event::Begin { number, name }) => {
                    report.add(file, mem::replace(&mut case, Case::new(number, name)))
                }
                Some(Event::Limit(ms)) => deadline = Instant::now() + Duration::from_millis(ms) + OVERRUN,
                Some(Event::Problem(text)) => case.fail(&text),
                Some(Event::Skip(reason)) => case.skip(reason),
                Some(Event::End { is_complete }) => ending = Some(is_complete),
            },
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                has_exited = true;
                break;
            }
        }
        if has_exited {
            // A long pause, as for a pager, must not use up the time for the child's last lines.
            lingered += began.elapsed().min(LOOK_EVERY);
        } else {
            // After a line too, since a program that the child has left may never pause.
            has_exited = child.try_wait().is_ok_and(|status| status.is_some());
        }
    }
    // A process that has closed the pipe by exiting keeps its own status.
    _ = child.kill();
    let status = child.wait().map_err(|error| format!("cannot wait for a node: {error}"))?;
    if interrupted.load(Relaxed) {
        return Err(format!("interrupted in {}", case.title(file)));
    }
    match ending {
        None if has_exited => case.fail(&format!("the node's process ended ({status})")),
        None => case.fail("the node's process stopped answering, and was killed"),
        Some(_) => {}
    }
    let lost_in = case.number().filter(|_| ending != Some(true));
    report.add(file, case);
    Ok(lost_in)
}

fn spawn(options: &Options, file: &Path, after: i64, folder: &Path) -> io::Result<(Child, Receiver<String>)> {
    let (reader, writer) = io::pipe()?;
    let lines = read_lines(reader)?;
    let joined = |flag: &str, path: &Path| [OsStr::new(flag), path.as_os_str()].join(OsStr::new("="));
    let child = Command::new(env::current_exe()?)
        .arg("test")
        .args([joined("--config", &options.config), joined("--child-folder", folder)])
        .args([format!("--child-after={after}"), format!("--timeout-ms={}", options.timeout_ms)])
        .args(options.filter.iter().map(|filter| format!("--filter={filter}")))
        .arg("--")
        .arg(file)
        .stdin(Stdio::null())
        .stdout(writer.try_clone()?)
        .stderr(writer)
        .spawn()?;
    Ok((child, lines))
}

/// Leaves out the empty ones.
fn read_lines(pipe: PipeReader) -> io::Result<Receiver<String>> {
    let (sender, lines) = sync_channel(256);
    thread::Builder::new().name("child".into()).spawn(move || {
        let (mut pipe, mut line) = (BufReader::new(pipe), Vec::new());
        while pipe.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line).is_ok_and(|size| size > 0) {
            let text = line.strip_suffix(b"\n").unwrap_or(&line);
            if !text.is_empty() && sender.send(String::from_utf8_lossy(text).into_owned()).is_err() {
                return;
            }
            line.clear();
        }
    })?;
    Ok(lines)
}
