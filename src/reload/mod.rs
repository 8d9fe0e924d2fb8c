//! `skyloom reload` and `--watch`. Both only ask the service `skyloom_reload`, which does the work.

pub mod watch;

use std::os::unix::ffi::OsStringExt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use skyloom_kernel::{Handle, Kind, Node};
use skyloom_module::{Value, values};

use crate::control::{self, Request, Target, Visit};
use crate::terminal::{printable, say};

const DEFAULT_TIMEOUT_MS: u32 = 10_000;
const MAX_MODULES: usize = 4096;
/// For a whole reload, and those that are ahead of it.
const PATIENCE: Duration = Duration::from_secs(3600);

#[derive(clap::Args)]
pub struct Options {
    /// A name as `require` takes it, a service's name, or the path of a file
    #[arg(value_name = "MODULE", required = true)]
    modules: Vec<String>,
    /// How long each service may take to answer
    #[arg(long, value_name = "MS", default_value_t = DEFAULT_TIMEOUT_MS)]
    #[arg(value_parser = clap::value_parser!(u32).range(100..=600_000))]
    timeout_ms: u32,
    #[command(flatten)]
    target: Target,
}

#[derive(Serialize, Deserialize)]
pub struct Reload {
    modules: Vec<Module>,
    timeout_ms: u32,
}

#[derive(Serialize, Deserialize)]
struct Module {
    name: String,
    /// The real path of the file of that name, if there is one. The node may run in another folder than the command.
    file: Option<Vec<u8>>,
}

impl Module {
    fn new(name: &Path) -> Module {
        let file = name.canonicalize().ok().filter(|path| path.is_file());
        Module { name: name.to_string_lossy().into(), file: file.map(|path| path.into_os_string().into_vec()) }
    }
}

pub fn run(options: &Options) -> Result<(), String> {
    let modules = options.modules.iter().map(|name| Module::new(Path::new(name))).collect();
    let report = options.target.find_strictly()?.ask(&Reload { modules, timeout_ms: options.timeout_ms })?;
    report.lines().map(printable).for_each(say);
    Ok(())
}

impl Request for Reload {
    const NAME: &str = "Reload";
    /// The report.
    type Reply = String;

    fn patience(&self) -> Duration {
        PATIENCE
    }

    fn answer(self, visit: &Visit) -> Result<String, String> {
        perform(visit.node, self)?
    }
}

/// Blocks until the reload is over. The inner result is the service's own, which it has logged.
fn perform(node: &Arc<Node>, reload: Reload) -> Result<Result<String, String>, String> {
    if reload.modules.len() > MAX_MODULES {
        return Err(format!("a reload takes at most {MAX_MODULES} modules"));
    }
    let mut request = values!["reload", i64::from(reload.timeout_ms.div_ceil(10))];
    for Module { name, file } in reload.modules {
        request.extend([Value::String(name.into()), file.map_or(Value::Boolean(false), Value::String)]);
    }
    let service = find_service(node, Duration::from_millis(reload.timeout_ms.into()))?;
    match &control::call(node, service, Kind::LUA, &request, PATIENCE)?[..] {
        [Value::Boolean(true), Value::String(report)] => Ok(Ok(String::from_utf8_lossy(report).into())),
        [_, Value::String(problem)] => Ok(Err(String::from_utf8_lossy(problem).into())),
        _ => Err("skyloom_reload gave a malformed reply".into()),
    }
}

fn find_service(node: &Arc<Node>, timeout: Duration) -> Result<Handle, String> {
    let manager =
        node.find_local(b"service").ok_or("the node has no service_mgr to start skyloom_reload, or not yet")?;
    let problem =
        match control::call(node, manager, Kind::LUA, &values!["LAUNCH", "skyloom_reload"], timeout).as_deref() {
            Ok([Value::Integer(address), ..]) => return Ok(Handle(*address as u32)),
            Ok([_, Value::String(problem)]) => String::from_utf8_lossy(problem).into(),
            Ok(_) => "service_mgr gave a malformed reply".into(),
            Err(problem) => problem.clone(),
        };
    Err(format!("cannot start skyloom_reload: {problem}"))
}
