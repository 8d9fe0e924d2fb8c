//! A service in Rust. It is called with a number of sides, and replies with a roll.

use std::hash::{BuildHasher, RandomState};

use skyloom_module::{Context, Result, Service, Value, export_service, values};

struct Dice {
    seed: RandomState,
    rolls: u64,
}

impl Service for Dice {
    fn start(_: &mut Context<Self>, _parameter: &str) -> Result<Self> {
        Ok(Dice { seed: RandomState::new(), rolls: 0 })
    }

    fn handle(&mut self, _: &mut Context<Self>, arguments: Vec<Value>) -> Result<Vec<Value>> {
        let [Value::Integer(sides @ 1..)] = arguments[..] else {
            return Err("expected a number of sides, from 1 up".into());
        };
        self.rolls += 1;
        let random = self.seed.hash_one(self.rolls) as i64;
        Ok(values![1 + random.rem_euclid(sides)])
    }
}

export_service!("dice", Dice);
