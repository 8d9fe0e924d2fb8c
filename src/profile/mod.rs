//! `skyloom profile`. `recording`, `tally` and `names` run in the node, the rest in the command.

mod names;
mod recording;
mod report;
mod tally;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::control::Target;
pub use recording::Record;

const MAX_SECONDS: f64 = 3600.0;

#[derive(clap::Args)]
pub struct Options {
    /// A script or module (agent), a name (.lobby) or an address (:0000000c). By default, every service
    service: Option<String>,
    /// How long to sample. Ctrl-C ends it early, and still writes the file
    #[arg(long, default_value_t = 10.0, value_parser = parse_seconds)]
    seconds: f64,
    /// The flame graph to write, or folded stacks if the name ends in .folded
    #[arg(long, value_name = "FILE", default_value = "profile.svg")]
    output: PathBuf,
    #[command(flatten)]
    target: Target,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Profile {
    /// Each is fit for a terminal, for XML text once escaped, and for a line of folded stacks.
    frames: Vec<String>,
    /// Positions in `frames`, from the service inwards, and a count of samples.
    stacks: Vec<(Vec<u32>, u64)>,
    /// Looks at a worker, busy or not.
    looks: u64,
    duration: Duration,
}

fn parse_seconds(text: &str) -> Result<f64, String> {
    let seconds = text.parse().ok().filter(|&seconds| seconds > 0.0 && seconds <= MAX_SECONDS);
    seconds.ok_or(format!("it must be a number above 0, and at most {MAX_SECONDS}"))
}

pub fn run(options: &Options) -> Result<(), String> {
    let Options { service, seconds, output, target } = options;
    let cannot_write = |error| format!("cannot write {}: {error}", output.display());
    let node = target.find()?;
    try_writing(output).map_err(cannot_write)?;
    let is_interrupted = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        // A second signal ends the command at once.
        flag::register_conditional_default(signal, is_interrupted.clone())
            .and_then(|_| flag::register(signal, is_interrupted.clone()))
            .map_err(|error| format!("cannot handle signals: {error}"))?;
    }

    eprintln!("Sampling for {seconds} s; Ctrl-C ends it early.");
    let request = Record { service: service.clone(), duration: Duration::from_secs_f64(*seconds) };
    let profile = node.ask_until(&request, || is_interrupted.load(Relaxed))?;
    let subject = service.as_deref().map_or("any service".into(), names::tidy);
    if profile.stacks.is_empty() {
        let seconds = profile.duration.as_secs_f64();
        return Err(format!("no worker was seen running {subject} in {seconds:.1} s, so nothing is written"));
    }
    let content = match output.extension().is_some_and(|extension| extension == "folded") {
        true => Ok(report::folded(&profile).into_bytes()),
        false => report::flame_graph(&profile, service.as_ref().map_or("All services", |_| &subject)),
    };
    content.and_then(|content| fs::write(output, content)).map_err(cannot_write)?;
    report::print_summary(&profile, output);
    Ok(())
}

/// Finds a bad path before the wait, and leaves an earlier profile as it is.
fn try_writing(path: &Path) -> std::io::Result<()> {
    match File::create_new(path) {
        Ok(_) => fs::remove_file(path),
        Err(_) if path.exists() => File::options().append(true).open(path).map(drop),
        Err(error) => Err(error),
    }
}
