//! The metrics that Prometheus expects of any process, under their usual names.

use std::fs;

use skyloom_kernel::Node;

use super::page::Page;

/// The unit of the times in `/proc`, whatever the kernel's own tick is.
const TICKS_PER_SECOND: f64 = 100.0;

/// What `/proc` does not give is left out.
pub fn add(page: &mut Page, node: &Node) {
    page.add("process_start_time_seconds", "When the node started, in Unix time.", node.clock.start_time() as f64);
    if let Some(seconds) = cpu_seconds() {
        page.add("process_cpu_seconds_total", "User and system CPU time.", seconds);
    }
    page.add("process_resident_memory_bytes", "Memory that is in RAM.", skyloom_lua::resident_bytes() as f64);
}

fn cpu_seconds() -> Option<f64> {
    let stat = fs::read("/proc/self/stat").ok()?;
    // The program's name comes first, and may hold anything.
    let fields = str::from_utf8(stat.rsplit(|&byte| byte == b')').next()?).ok()?;
    let ticks: Option<f64> = fields.split_whitespace().skip(11).take(2).map(|field| field.parse::<f64>().ok()).sum();
    Some(ticks? / TICKS_PER_SECOND)
}
