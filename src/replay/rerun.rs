//! Runs a replay's frames through a game, in a Lua VM of its own that has the deterministic kit and nothing else.
//!
//! The VM is on another thread, so that a game which is stuck even inside a C function can be left behind.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::Duration;

use mlua::{BString, Function, Lua, LuaOptions, StdLib};
use skyloom_netcode::replay::Replay;

use super::sources::Sources;
use super::{CodeOptions, text};
use crate::{builtin, config};

const MAX_MEMORY: usize = 1 << 30;
const STEPS_AHEAD: usize = 32;
/// How long a game that has been told to stop gets, to say where it was.
const GRACE: Duration = Duration::from_secs(2);
/// The reason with which a room that runs its game ends on that game's `result`.
const HAS_RESULT: &str = "the game has a result";

#[derive(Clone)]
pub struct Code {
    sources: Sources,
    max_step: Duration,
}

impl Code {
    pub fn new(options: &CodeOptions) -> Result<Self, String> {
        let max_step = Duration::from_millis(options.max_step_ms);
        Ok(Self { sources: Sources::new(options)?, max_step })
    }
}

/// How things stand after a frame.
pub struct Step {
    pub state: Vec<u8>,
    /// It is asked only in a match that [ended on a result](ended_on_result).
    pub has_result: bool,
    pub code_hash: u64,
}

pub fn ended_on_result(replay: &Replay) -> bool {
    replay.ending() == Some(HAS_RESULT)
}

/// Dropping it stops the game.
pub struct Rerun {
    steps: Receiver<Result<Step, String>>,
    is_stopped: Arc<AtomicBool>,
    max_step: Duration,
}

impl Rerun {
    /// Goes from the latest keyframe at or before `frame`.
    pub fn start(code: &Code, replay: &Arc<Replay>, frame: u32) -> Self {
        let (sender, steps) = mpsc::sync_channel(STEPS_AHEAD);
        let rerun = Self { steps, is_stopped: Arc::default(), max_step: code.max_step };
        let (code, replay, is_stopped) = (code.clone(), replay.clone(), rerun.is_stopped.clone());
        thread::spawn(move || {
            if let Err(error) = play(code, &replay, frame, is_stopped, &sender) {
                _ = sender.send(Err(explain(&error)));
            }
        });
        rerun
    }

    /// The first is that of the keyframe, and each later one that of the next frame. Nothing follows an error.
    pub fn step(&self) -> Result<Step, String> {
        match self.steps.recv_timeout(self.max_step) {
            Ok(step) => step,
            Err(RecvTimeoutError::Disconnected) => Err("the game's thread has ended".into()),
            Err(RecvTimeoutError::Timeout) => {
                self.is_stopped.store(true, Relaxed);
                let stop = self.steps.recv_timeout(GRACE).ok().and_then(Result::err);
                let limit = self.max_step.as_millis();
                Err(format!("{} after {limit} ms (--max-step-ms)", stop.as_deref().unwrap_or("stopped")))
            }
        }
    }
}

impl Drop for Rerun {
    fn drop(&mut self) {
        self.is_stopped.store(true, Relaxed);
    }
}

fn play(
    code: Code,
    replay: &Replay,
    frame: u32,
    is_stopped: Arc<AtomicBool>,
    steps: &SyncSender<Result<Step, String>>,
) -> mlua::Result<()> {
    let (start, (keyframe, frames)) = (replay.start(), replay.seek(frame));
    let lua = new_vm()?;
    let game = start.game.clone();
    let read = lua.create_function(move |_, name: String| {
        Ok(code
            .sources
            .read(&game, &name)
            .map_or_else(|why| (None, why), |(text, file)| (Some(BString::from(text)), file)))
    })?;
    let is_stopped = lua.create_function(move |_, ()| Ok(is_stopped.load(Relaxed)))?;
    let settings = lua.create_table_from([("seed", start.seed as i64), ("players", start.players.into())])?;
    settings.set("game", start.game.as_str())?;
    settings.set("data", lua.create_string(&start.data)?)?;

    let begin: Function = lua.load("return require 'skyloom.private.lockstep_client.rerun'").eval()?;
    let base = (keyframe.frame.number, lua.create_string(&keyframe.state)?);
    let (code_hash, state, advance): (i64, BString, Function) =
        begin.call((settings, base.0, base.1, read, is_stopped))?;
    let send = |state: BString, has_result| {
        steps.send(Ok(Step { state: state.into(), has_result, code_hash: code_hash as u64 })).is_ok()
    };
    send(state, false);
    for frame in frames {
        let [joined, left] = [frame.joined, frame.left].map(|slots| slots.iter().collect::<Vec<_>>());
        let (state, has_result) = advance.call((frame.number, frame.inputs, joined, left, ended_on_result(replay)))?;
        if !send(state, has_result) {
            break;
        }
    }
    Ok(())
}

/// Its `require` finds the built-in modules alone.
fn new_vm() -> mlua::Result<Lua> {
    let libraries = StdLib::STRING | StdLib::TABLE | StdLib::MATH | StdLib::DEBUG;
    // SAFETY: `debug` could break mlua's bookkeeping, but only the kit's own code can reach it: a game is sandboxed.
    let lua = unsafe { Lua::unsafe_new_with(libraries, LuaOptions::default()) };
    lua.set_memory_limit(MAX_MEMORY)?;
    let loaded = lua.create_table()?;
    let require = lua.create_function(move |lua, name: String| {
        if !loaded.contains_key(name.as_str())? {
            let path = format!("lualib/{}.lua", name.replace('.', "/"));
            let missing = || mlua::Error::runtime(format!("no built-in module {name}"));
            let source = builtin::text(&path).ok_or_else(missing)?;
            loaded.set(name.as_str(), lua.load(source).set_name(format!("@{path}")).call::<mlua::Value>(())?)?;
        }
        loaded.get::<mlua::Value>(name)
    })?;
    lua.globals().set("require", require)?;
    Ok(lua)
}

fn explain(error: &mlua::Error) -> String {
    match error {
        mlua::Error::MemoryError(_) => "not enough memory".into(),
        other => text::escaped(config::explain(other)),
    }
}
