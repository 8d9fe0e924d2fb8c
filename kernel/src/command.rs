//! The text commands of `skynet_command` and `skynet.core.command`.

use std::fmt;
use std::sync::atomic::Ordering::Relaxed;

use crate::{Destination, Ending, Handle, Service};

/// A figure about a service.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stat {
    /// A count or a flag.
    Count(u64),
    /// A time.
    Seconds(f64),
}

impl fmt::Display for Stat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Stat::Count(count) => write!(f, "{count}"),
            Stat::Seconds(seconds) => write!(f, "{seconds:.6}"),
        }
    }
}

impl Service {
    /// Runs a command on behalf of this service. An unknown command or a senseless parameter gives nothing.
    pub fn command(&self, command: &[u8], parameter: &[u8]) -> Option<Vec<u8>> {
        let node = self.node();
        let text = |text: String| Some(text.into_bytes());
        let address = |handle: Handle| text(format!(":{:x}", handle.0)).filter(|_| handle != Handle::NOBODY);
        let name = |name: &[u8], handle| {
            let name = name.strip_prefix(b".").or_else(|| self.complain("a local name starts with a dot", name))?;
            node.name_local(name, handle).then(|| name.to_vec())
        };
        match command {
            b"TIMEOUT" => {
                let session = self.new_session();
                node.set_timer(self.handle(), session, leading_integer(parameter));
                return text(session.to_string());
            }
            b"REG" if parameter.is_empty() => return address(self.handle()),
            b"REG" => return name(parameter, self.handle()),
            b"NAME" => {
                let (new_name, target) = split_word(parameter)?;
                let Destination::Handle(handle) = Destination::parse(target.trim_ascii()) else { return None };
                return name(new_name, handle);
            }
            b"QUERY" => return address(node.find_local(parameter.strip_prefix(b".")?)?),
            b"LAUNCH" => return text(format!(":{:08X}", node.launch(parameter).ok()?.0)),
            b"GETENV" => return node.env.get(parameter),
            b"STARTTIME" => return text(node.clock.start_time().to_string()),
            b"STAT" => return text(self.stat(parameter).map(|stat| stat.to_string()).unwrap_or_default()),
            b"MONITOR" if parameter.is_empty() => return address(Handle(node.exit_monitor.load(Relaxed))),

            b"MONITOR" => node.set_exit_monitor(self.resolve(parameter)?),
            b"EXIT" => node.end(self.handle(), Ending::Exited, self.handle()),
            b"KILL" => node.end(self.resolve(parameter)?, Ending::Killed, self.handle()),
            b"ABORT" => node.stop(Ok(())),
            b"SETENV" => {
                let (key, value) = split_word(parameter)?;
                if !node.env.set(key, value) {
                    return self.complain("SETENV cannot change a key", key);
                }
            }
            b"SIGNAL" => {
                let (target, number) = split_word(parameter).unwrap_or((parameter, b""));
                node.find(self.resolve(target)?)?.signal(c_integer_literal(number));
            }
            b"LOGON" => {
                let target = node.find(self.resolve(parameter)?)?;
                self.log(target.recorder.start(&target)?);
            }
            b"LOGOFF" => {
                let target = node.find(self.resolve(parameter)?)?;
                target.recorder.stop(&target);
            }
            _ => {}
        }
        None
    }

    /// One of `mqlen`, `message`, `cpu`, `time` and `endless`. Reading the last clears it.
    pub fn stat(&self, name: &[u8]) -> Option<Stat> {
        let (node, activity) = (self.node(), &self.activity);
        Some(match name {
            b"mqlen" => Stat::Count(self.mailbox.len() as u64),
            b"message" => Stat::Count(activity.messages.load(Relaxed)),
            b"endless" => Stat::Count(activity.endless.swap(false, Relaxed).into()),
            b"cpu" | b"time" if !node.settings.profile => Stat::Seconds(0.0),
            b"cpu" => Stat::Seconds(activity.cpu_ns.load(Relaxed) as f64 / 1e9),
            b"time" => Stat::Seconds(self.began().map_or(0.0, |began| node.clock.now().since(began).as_secs_f64())),
            _ => return None,
        })
    }

    /// The address that `:hex` or `.name` stands for. Any other spelling is logged.
    pub(crate) fn resolve(&self, target: &[u8]) -> Option<Handle> {
        match Destination::parse(target) {
            Destination::Handle(handle) => Some(handle),
            Destination::Local(name) => self.node().find_local(name),
            Destination::Global(_) => self.complain("an address is :hex or .name", target),
        }
    }

    fn signal(&self, number: i32) {
        if number == 0 {
            self.activity.condemned.store(self.node().clock.now().0, Relaxed);
        }
        self.interrupter().inspect(|interrupter| interrupter.signal(number, self.began()));
    }

    fn complain<T>(&self, rule: &str, offender: &[u8]) -> Option<T> {
        self.log(format!("error: {rule}: '{}'", offender.escape_ascii()));
        None
    }
}

fn split_word(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let space = text.iter().position(|&byte| byte == b' ')?;
    Some((&text[..space], &text[space + 1..]))
}

/// As C's `strtol` in base 10: what follows the digits is ignored, and a value out of range saturates.
fn leading_integer(text: &[u8]) -> i64 {
    let text = text.trim_ascii_start();
    let sign = if text.starts_with(b"-") { -1 } else { 1 };
    let digits = text.iter().skip_while(|byte| b"+-".contains(byte)).take_while(|byte| byte.is_ascii_digit());
    sign * digits.fold(0i64, |value, digit| value.saturating_mul(10).saturating_add((digit - b'0').into()))
}

fn c_integer_literal(text: &[u8]) -> i32 {
    let in_base = |digits, base| str::from_utf8(digits).ok().and_then(|digits| i32::from_str_radix(digits, base).ok());
    match text.trim_ascii() {
        [b'0', b'x' | b'X', digits @ ..] => in_base(digits, 16),
        [b'0', digits @ ..] => in_base(digits, 8),
        digits => in_base(digits, 10),
    }
    .unwrap_or(0)
}
