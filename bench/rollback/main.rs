//! What a frame costs one player of two, with Skyloom's input rollback and with ggrs. `docs/rollback.md` has the method.
//!
//! The libraries take turns, on the same inputs, and must end with the same state. `ggrs` runs with and without sparse
//! saving. Messages are held in memory for long enough that a client is 8 frames ahead, and it may be 12.

mod with_ggrs;
mod with_skyloom;
mod world;

use world::{Cost, Script, World};

const ROUNDS: usize = 7;
const LIBRARIES: [fn(Script) -> (Cost, World); 3] =
    [with_skyloom::run, |script| with_ggrs::run(script, false), |script| with_ggrs::run(script, true)];

fn main() {
    println!("Each cell: microseconds a frame (steps, copies), the median of {ROUNDS} rounds.\n");
    println!("| Units | Wrong guesses | Skyloom | ggrs | ggrs, sparse saving | Skyloom / the faster ggrs |");
    println!("|--:|---|--:|--:|--:|--:|");
    for (units, timed_frames) in [(10, 5000), (1000, 2000), (30_000, 200)] {
        for (change_every, label) in [(1, "every frame"), (10, "one frame in 10"), (u32::MAX, "none")] {
            let script = Script { units, timed_frames, change_every };
            let (outcome, mut costs) = (script.outcome(), [const { Vec::new() }; 3]);
            // The libraries take turns, so that a busy moment falls on them all.
            for _ in 0..ROUNDS {
                for (run, costs) in LIBRARIES.iter().zip(&mut costs) {
                    let (cost, world) = run(script);
                    assert!(world == outcome, "a library has ended with another state");
                    costs.push(cost);
                }
            }
            let medians = costs.map(|mut costs| *costs.select_nth_unstable_by_key(ROUNDS / 2, |cost| cost.time).1);
            print!("| {units} | {label} |");
            for Cost { time, steps, copies } in medians {
                let [time, steps, copies] =
                    [time.as_secs_f64() * 1e6, steps as f64, copies as f64].map(|sum| sum / f64::from(timed_frames));
                print!(" {time:.1} ({steps:.1}, {copies:.1}) |");
            }
            println!(" {:.2} |", medians[0].time.div_duration_f64(medians[1].time.min(medians[2].time)));
        }
    }
}
