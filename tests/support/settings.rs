//! What `make drill`, `make soak` and the other seeded tests take from the environment.

use std::env;

use fastrand::Rng;

pub fn setting(name: &str, default: u64) -> u64 {
    let text = env::var(name).ok().filter(|text| !text.is_empty());
    text.map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} must be a whole number, not {text}")))
}

pub fn seeded(default: u64) -> Rng {
    let seed = setting("SEED", default);
    println!("SEED={seed}");
    Rng::with_seed(seed)
}
