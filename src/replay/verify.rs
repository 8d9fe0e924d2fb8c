//! `skyloom replay verify`: reruns each match from its start, and compares every state with the recorded one.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use skyloom_netcode::state;

use super::rerun::{Code, Rerun, ended_on_result};
use super::{CodeOptions, Output, file, text};

pub fn run(out: &mut Output, files: &[PathBuf], options: &CodeOptions) -> Result<bool, String> {
    let code = Code::new(options)?;
    let mut verified = 0;
    for path in files {
        verified += usize::from(verify(out, path, &code).unwrap_or_else(|problem| {
            out.line(problem);
            false
        }));
        out.flush();
    }
    if files.len() > 1 {
        out.line(format_args!("{verified} of {} replays verified", files.len()));
    }
    Ok(verified == files.len())
}

/// The error is the file's line of the report.
fn verify(out: &mut Output, path: &Path, code: &Code) -> Result<bool, String> {
    let (replay, name) = (Arc::new(file::read(path)?), text::path(path));
    let (last, hashed, states) = (replay.last_frame(), file::hashed_frames(&replay), file::states(&replay));
    if hashed == 0 {
        return Err(format!("{name}: cannot be checked: it has no hashes"));
    }
    if replay.start().game.is_empty() {
        return Err(format!("{name}: cannot be checked: its room named no game"));
    }
    let rerun = Rerun::start(code, &replay, 0);
    let code_hash = rerun.step().map_err(|problem| format!("{name}: failed before frame 1: {problem}"))?.code_hash;
    let mut last_checked = 0;
    for frame in 1..=last {
        let step = rerun.step().map_err(|problem| format!("{name}: failed at frame {frame}: {problem}"))?;
        let hash = replay.hash(frame);
        if hash.is_some_and(|hash| hash != state::hash(&step.state) as u32)
            || states.get(&frame).is_some_and(|recorded| *recorded != step.state)
        {
            out.line(format_args!("{name}: changed at frame {frame}"));
            if last_checked + 1 < frame {
                out.line(format_args!(
                    "  or as early as frame {}, since those between have no hashes",
                    last_checked + 1
                ));
            }
            show_fields(out, &rerun, &states, frame, step.state);
            return Ok(false);
        }
        if ended_on_result(&replay) && step.has_result != (frame == last) {
            let change = if step.has_result { "now has a result" } else { "no longer has a result" };
            return Err(format!("{name}: changed at frame {frame}: the state is the same, but the game {change}"));
        }
        last_checked = if hash.is_some() { frame } else { last_checked };
    }
    let recorded_hash = replay.start().code_hash;
    let notes = [
        (hashed < last as usize).then(|| format!("; only {hashed} have hashes, up to frame {last_checked}")),
        replay.ending().is_none().then(|| "; the file is cut short".into()),
        (recorded_hash != 0 && recorded_hash != code_hash).then(|| "; the code has been edited".into()),
    ];
    out.line(format_args!("{name}: verified, {last} frames{}", notes.into_iter().flatten().collect::<String>()));
    Ok(true)
}

/// Runs on to the next state that the file holds whole, since a hash tells nothing of fields.
fn show_fields(out: &mut Output, rerun: &Rerun, states: &BTreeMap<u32, &[u8]>, changed: u32, mut state: Vec<u8>) {
    let Some((&next, &recorded)) = states.range(changed..).next() else {
        return out.line("  no keyframe follows, so the fields are unknown");
    };
    for frame in changed + 1..=next {
        match rerun.step() {
            Ok(step) => state = step.state,
            Err(problem) => return out.line(format_args!("  and then failed at frame {frame}: {problem}")),
        }
    }
    if recorded == state {
        return out.line(format_args!("  by frame {next} the state is as recorded again, so the fields are unknown"));
    }
    out.line(format_args!("  fields at frame {next}, recorded ~= now:"));
    text::differences(out, "state", recorded, &state);
}
