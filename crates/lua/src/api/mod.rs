//! The native functions that Lua code calls. `types/` documents each for Lua's users.

mod calls;
mod codecache;
mod core;
mod coroutines;
mod figures;
mod frozen;
mod life;
mod memory;
pub mod protocol;
mod reloading;
mod replies;
mod timing;
mod tracing;

use crate::runtime::Library;
use crate::vm::{self, entry};

pub static LIBRARIES: [&Library; 5] = [&CORE, &HOST, &FROZEN, &CODECACHE, &PROFILE];

static CORE: Library = Library {
    name: c"skynet.core",
    functions: &[
        (c"send", entry(core::send)),
        (c"redirect", entry(core::redirect)),
        (c"callback", entry(life::callback)),
        (c"command", entry(core::command)),
        (c"intcommand", entry(core::integer_command)),
        (c"addresscommand", entry(core::address_command)),
        (c"genid", entry(core::new_session)),
        (c"error", entry(core::log)),
        (c"harbor", entry(core::harbor)),
        (c"trace", entry(tracing::log)),
        (c"now", entry(core::now)),
        (c"hpc", entry(core::nanoseconds)),
        (c"pack", protocol::PACK),
        (c"unpack", protocol::UNPACK),
        (c"packstring", entry(protocol::pack_string)),
        (c"tostring", entry(protocol::to_string)),
        (c"trash", entry(protocol::trash)),
    ],
};

/// What `lualib/` is built on. Games must not use it.
static HOST: Library = Library {
    name: c"skyloom.private.host",
    functions: &[
        (c"tables", entry(life::tables)),
        (c"activate", entry(life::activate)),
        (c"starter", entry(life::starter)),
        (c"started", entry(life::started)),
        (c"fail_start", entry(life::fail_start)),
        (c"fail_node", entry(life::fail_node)),
        (c"pack_stored", entry(protocol::pack_stored)),
        (c"exit", entry(life::exit)),
        (c"set_memory_limit", entry(life::set_memory_limit)),
        (c"dispatch_message", entry(life::dispatch_message)),
        (c"self", entry(core::own_handle)),
        (c"is_alive", entry(core::is_alive)),
        (c"backlog", entry(core::backlog)),
        (c"global_name", entry(core::global_name)),
        (c"log_record", entry(core::log_record)),
        (c"send", entry(calls::send)),
        (c"rawsend", entry(calls::raw_send)),
        (c"call", entry(calls::call)),
        (c"rawcall", entry(calls::raw_call)),
        (c"begin_call", entry(calls::begin_call)),
        (c"finish_call", entry(calls::finish_call)),
        (c"term", entry(calls::term)),
        (c"ret", entry(replies::ret)),
        (c"retpack", entry(replies::ret_pack)),
        (c"response", entry(replies::response)),
        (c"ignoreret", entry(replies::ignore)),
        (c"context", entry(replies::context)),
        (c"fork", entry(coroutines::fork)),
        (c"timeout", entry(coroutines::timeout)),
        (c"timeout_at", entry(coroutines::timeout_at)),
        (c"now_ms", entry(core::now_ms)),
        (c"set_time_limit", entry(coroutines::set_time_limit)),
        (c"sleep", entry(coroutines::sleep)),
        (c"wait", entry(coroutines::wait)),
        (c"wakeup", entry(coroutines::wakeup)),
        (c"kill_task", entry(coroutines::kill)),
        (c"tasks", entry(coroutines::list)),
        (c"waiting_for", entry(coroutines::waiting_for)),
        (c"running_task", entry(coroutines::running)),
        (c"relay", entry(coroutines::relay)),
        (c"trace_tag", entry(tracing::tag)),
        (c"force_tracing", entry(tracing::force)),
        (c"release_shared", entry(codecache::release_shared)),
        (c"figure", entry(figures::share)),
        (c"reloading", entry(reloading::open)),
        (c"prefetch", entry(vm::prefetch)),
        (c"prefetch_all", entry(vm::prefetch_all)),
        (c"heap_bytes", entry(memory::heap_bytes)),
        (c"heaps", entry(memory::heaps)),
        (c"resident_bytes", entry(memory::resident_bytes)),
    ],
};

static FROZEN: Library = Library {
    name: c"skyloom.private.frozen",
    functions: &[
        (c"publish", entry(frozen::publish)),
        (c"withdraw", entry(frozen::withdraw)),
        (c"find", entry(frozen::find)),
        (c"renew", entry(frozen::renew)),
        (c"return_free_memory", entry(frozen::return_free_memory)),
    ],
};

static CODECACHE: Library = Library {
    name: c"skynet.codecache",
    functions: &[
        (c"clear", entry(codecache::clear_cache)),
        (c"mode", entry(codecache::cache_mode)),
        (c"loadfile", entry(codecache::load_file)),
    ],
};

static PROFILE: Library = Library {
    name: c"skynet.profile",
    functions: &[
        (c"start", entry(timing::start)),
        (c"stop", entry(timing::stop)),
        (c"resume", entry(timing::resume)),
        (c"wrap", entry(timing::wrap)),
    ],
};
