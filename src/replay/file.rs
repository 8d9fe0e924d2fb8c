//! A replay on the disk, and the whole states that it holds.

use std::collections::BTreeMap;
use std::error::Error;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use skyloom_netcode::lockstep::Arbiter;
use skyloom_netcode::replay::{Replay, ReplayError};

use super::text;

/// Twice what four hours take with the largest keyframes.
const MAX_BYTES: u64 = 1 << 30;
/// Enough to tell a replay from anything else.
const HEAD_BYTES: u64 = 16;

/// The error names the file.
pub fn read(path: &Path) -> Result<Replay, String> {
    parse(path).map_err(|problem| format!("{}: cannot be read: {problem}", text::path(path)))
}

fn parse(path: &Path) -> Result<Replay, Box<dyn Error>> {
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    (&file).take(HEAD_BYTES).read_to_end(&mut bytes)?;
    if let Err(foreign @ (ReplayError::NotAReplay | ReplayError::LaterFormat(_))) = Replay::parse(&bytes) {
        return Err(foreign.into());
    }
    // A pipe tells no size beforehand.
    if file.metadata()?.len() > MAX_BYTES
        || file.take(MAX_BYTES).read_to_end(&mut bytes)? as u64 > MAX_BYTES - HEAD_BYTES
    {
        return Err("it is over 1 GiB".into());
    }
    Ok(Replay::parse(&bytes)?)
}

/// The true encoded states by frame: the keyframes, and what an arbiter expected in a desync.
pub fn states(replay: &Replay) -> BTreeMap<u32, &[u8]> {
    let judged = replay.desyncs().iter().filter(|desync| desync.arbiter != Arbiter::Nobody);
    let expected = judged.filter_map(|desync| Some((desync.frame, desync.expected.as_deref()?)));
    let keyframes = replay.keyframes().skip(1);
    expected.chain(keyframes).filter(|(frame, _)| (1..=replay.last_frame()).contains(frame)).collect()
}

pub fn hashed_frames(replay: &Replay) -> usize {
    (1..=replay.last_frame()).filter_map(|frame| replay.hash(frame)).count()
}
