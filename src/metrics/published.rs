//! The metrics of entities and rooms, which Lua code adds to through `skyloom.private.metrics`.

use std::sync::atomic::Ordering::Relaxed;

use skyloom_kernel::Node;

use super::page::Page;

/// Each name, its help, and the values of its label `outcome`. Lua counts seconds in microseconds.
const METRICS: [(&str, &str, &[&str]); 10] = [
    ("skyloom_entities", "Entities in memory.", &[]),
    ("skyloom_entity_shards", "Shards that are open on this node.", &[]),
    (
        "skyloom_entity_calls_total",
        "Answered calls to entities, made on this node.",
        &["ok", "refused", "busy", "timeout", "failed"],
    ),
    ("skyloom_entity_commits_total", "Transactions sent to the store.", &["ok", "failed"]),
    ("skyloom_entity_commit_seconds_total", "Time that those transactions took.", &[]),
    ("skyloom_rooms", "Lockstep rooms whose match has not ended.", &[]),
    ("skyloom_room_clients", "Players and spectators who are connected to rooms.", &[]),
    ("skyloom_room_frames_total", "Frames that rooms have made.", &[]),
    ("skyloom_room_frame_delay_seconds_total", "Time by which those frames were late.", &[]),
    ("skyloom_room_desyncs_total", "Desyncs that rooms have found.", &[]),
];

/// A figure has its metric's name, followed by a space and the outcome if there is one.
pub fn figure_names() -> impl Iterator<Item = String> {
    METRICS.into_iter().flat_map(|(name, _, outcomes)| match outcomes {
        [] => vec![name.into()],
        _ => outcomes.iter().map(|outcome| format!("{name} {outcome}")).collect(),
    })
}

pub fn add(page: &mut Page, node: &Node) {
    let read = |name: &str| node.figure(name).map_or(0, |figure| figure.load(Relaxed)) as f64;
    for (name, help, outcomes) in METRICS {
        match outcomes {
            [] if name.ends_with("_seconds_total") => page.add(name, help, read(name) / 1e6),
            [] => page.add(name, help, read(name)),
            _ => {
                let values = outcomes.iter().map(|&outcome| (outcome, read(&format!("{name} {outcome}"))));
                page.add_labelled(name, help, "outcome", values);
            }
        }
    }
}
