//! `skyloom replay info`: what a file holds, or one frame of it.

use std::path::Path;
use std::sync::Arc;

use skyloom_netcode::lockstep::{Arbiter, Desync, Seat};
use skyloom_netcode::replay::Replay;
use skyloom_netcode::state;

use super::rerun::{Code, Rerun};
use super::{CodeOptions, Output, file, text};

pub fn run(
    out: &mut Output,
    path: &Path,
    inputs: Option<u32>,
    state: Option<u32>,
    options: &CodeOptions,
) -> Result<bool, String> {
    let replay = Arc::new(file::read(path)?);
    let last = replay.last_frame();
    if let Some(frame) = inputs.max(state).filter(|&frame| frame > last) {
        return Err(format!("{} has no frame {frame}: its last is {last}", text::path(path)));
    }
    if inputs.or(state).is_none() {
        describe(out, &replay);
    }
    if let Some(frame) = inputs {
        show_inputs(out, &replay, frame);
    }
    if let Some(frame) = state {
        let encoded = state_at(&replay, frame, options)?;
        text::tree(out, 0, "state", &text::decode(&encoded).map_err(|problem| format!("the state is {problem}"))?);
        if replay.hash(frame).is_some_and(|hash| hash != state::hash(&encoded) as u32) {
            return Err("this state is not the recorded one: its hash differs".into());
        }
    }
    Ok(true)
}

fn describe(out: &mut Output, replay: &Replay) {
    let (start, last) = (replay.start(), replay.last_frame());
    let progress = [
        ("length", format!("{last} frames, {}", clock(replay, last))),
        ("hashes", file::hashed_frames(replay).to_string()),
        ("keyframes", (replay.keyframes().len() - 1).to_string()),
        ("ending", text::ending(replay)),
    ];
    for (name, value) in text::settings(start).into_iter().chain(progress) {
        out.line(format_args!("{name:12}{value}"));
    }
    match text::decode(&start.data) {
        Ok(state::Value::Nil) => {}
        Ok(data) => text::tree(out, 0, "data", &data),
        Err(problem) => out.line(format_args!("{:12}{problem}", "data")),
    }

    out.line("");
    let mut desyncs: Vec<_> = replay.desyncs().iter().collect();
    desyncs.sort_by_key(|desync| desync.frame);
    let mut desyncs = desyncs.into_iter().peekable();
    for frame in replay.seek(0).1 {
        for (slots, verb) in [(frame.left, "left"), (frame.joined, "joined")] {
            if !slots.is_empty() {
                out.line(format_args!("{}: {} {verb}", moment(replay, frame.number), text::slots(slots.iter())));
            }
        }
        while let Some(desync) = desyncs.next_if(|desync| desync.frame <= frame.number) {
            show_desync(out, replay, desync);
        }
    }
    desyncs.for_each(|desync| show_desync(out, replay, desync));
}

fn clock(replay: &Replay, frame: u32) -> String {
    let time = replay.start().duration_of(frame);
    format!("{}:{:02}.{:02}", time.as_secs() / 60, time.as_secs() % 60, time.subsec_millis() / 10)
}

fn moment(replay: &Replay, frame: u32) -> String {
    format!("frame {frame} ({})", clock(replay, frame))
}

fn show_desync(out: &mut Output, replay: &Replay, desync: &Desync) {
    let who = match desync.seats[..] {
        [Seat::Spectator] => "a spectator".into(),
        _ => text::slots(desync.seats.iter().map(|seat| seat.number())),
    };
    let (verdict, sides) = match desync.arbiter {
        Arbiter::Simulation => ("from the room's simulation", "expected ~= found"),
        Arbiter::Majority => ("from the majority", "expected ~= found"),
        Arbiter::Nobody => ("with no majority", "the second's ~= the first's"),
    };
    out.line(format_args!("{}: desync: {who} diverged {verdict}", moment(replay, desync.frame)));
    let (Some(expected), Some(found)) = (&desync.expected, &desync.found) else {
        return out.line("  the room did not get both states, so the fields are unknown");
    };
    out.line(format_args!("  fields, {sides}:"));
    text::differences(out, "state", expected, found);
}

fn show_inputs(out: &mut Output, replay: &Replay, number: u32) {
    let (keyframe, frames) = replay.seek(number);
    let steps = (number - keyframe.frame.number) as usize;
    let frame = frames.take(steps).last().unwrap_or_else(|| keyframe.frame.clone());
    out.line(moment(replay, number));
    for (input, slot) in frame.inputs.iter().zip(1..) {
        let notes = [
            (frame.joined.contains(slot), " (joined)"),
            (frame.left.contains(slot), " (left)"),
            (!frame.present.contains(slot), " (absent)"),
        ];
        let note = notes.into_iter().find_map(|(holds, note)| holds.then_some(note)).unwrap_or_default();
        out.line(format_args!("  slot {slot}: {input}{note}"));
    }
}

fn state_at(replay: &Arc<Replay>, frame: u32, options: &CodeOptions) -> Result<Vec<u8>, String> {
    if let Some(recorded) = file::states(replay).get(&frame) {
        return Ok(recorded.to_vec());
    }
    if replay.start().game.is_empty() {
        return Err(format!("frame {frame} is no keyframe, and the room named no game to run"));
    }
    let rerun = Rerun::start(&Code::new(options)?, replay, frame);
    (replay.seek(frame).0.frame.number..=frame).try_fold(Vec::new(), |_, reached| {
        rerun
            .step()
            .map(|step| step.state)
            .map_err(|problem| format!("the game has failed at frame {reached}: {problem}"))
    })
}
