//! A service in Rust: it keeps each player's best score. Its parameter names the Lua service that words proclamations.

#![forbid(unsafe_code)]

use std::cmp::Reverse;
use std::collections::HashMap;

use skyloom_module::{Context, Result, Service, Table, Value, export_service, values};

struct Leaderboard {
    herald: String,
    best: HashMap<String, i64>,
}

impl Leaderboard {
    fn ranking(&self) -> Vec<(&str, i64)> {
        let mut ranking: Vec<_> = self.best.iter().map(|(name, &score)| (name.as_str(), score)).collect();
        ranking.sort_by_key(|&(name, score)| (Reverse(score), name));
        ranking
    }
}

impl Service for Leaderboard {
    fn start(_: &mut Context<Self>, parameter: &str) -> Result<Self> {
        Ok(Leaderboard { herald: parameter.to_owned(), best: HashMap::new() })
    }

    fn handle(&mut self, context: &mut Context<Self>, arguments: Vec<Value>) -> Result<Vec<Value>> {
        let (command, arguments) = arguments.split_first().ok_or("expected a command")?;
        match (command.as_str(), arguments) {
            (Some("submit"), [name, Value::Integer(score)]) => {
                let name = name.as_str().ok_or("a name is UTF-8 text")?;
                let best =
                    *self.best.entry(name.to_owned()).and_modify(|best| *best = (*best).max(*score)).or_insert(*score);
                Ok(values![1 + self.best.values().filter(|&&other| other > best).count() as i64])
            }
            (Some("top"), [Value::Integer(count)]) => {
                let top = self.ranking().into_iter().take(usize::try_from(*count)?);
                Ok(values![
                    top.map(|(name, score)| Table::new().with("name", name).with("score", score)).collect::<Table>()
                ])
            }
            (Some("proclaim"), []) => {
                let (name, score) = *self.ranking().first().ok_or("nobody has played")?;
                // Nothing blocks here. The caller is answered in a later turn, when the herald has replied.
                let caller = context.defer();
                context.call(self.herald.as_str(), &values![name, score], |_, _, words| {
                    match words {
                        Ok(words) => caller.reply(&words),
                        Err(error) => caller.fail(error),
                    }
                    Ok(())
                })?;
                Ok(values![])
            }
            _ => Err("expected: submit NAME SCORE, top COUNT, or proclaim".into()),
        }
    }
}

export_service!("leaderboard", Leaderboard);
