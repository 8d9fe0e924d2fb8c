//! From samples to rows: rates, order, filter and text.

use std::cmp::Reverse;
use std::fmt;

use skyloom_kernel::Handle;

use super::sample::{Figures, Sample};
use crate::terminal::printable;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Order {
    Address,
    #[default]
    Cpu,
    Time,
    Memory,
    Mailbox,
    Rate,
    Title,
}

#[derive(Default)]
pub struct Table {
    /// The latest sample, less its services.
    node: Sample,
    /// By address.
    pub rows: Vec<Row>,
}

pub struct Row {
    /// Its title is printable.
    pub figures: Figures,
    /// In thousandths of one worker.
    cpu_load: u64,
    messages_per_second: u64,
}

impl Table {
    pub fn update(&mut self, mut sample: Sample) {
        // A socket at a fixed path can pass to a new node between two samples.
        let interval_us = sample.now_us.checked_sub(self.node.now_us).filter(|_| sample.pid == self.node.pid);
        let per_interval = |amount: u64| interval_us.and_then(|us| (amount + us / 2).checked_div(us)).unwrap_or(0);
        let row = |mut figures: Figures| {
            let before = self.find(figures.address).map(|row| &row.figures);
            let (cpu_us, messages) = before.map_or((0, 0), |before| (before.cpu_us, before.messages));
            figures.title = printable(&figures.title);
            Row {
                cpu_load: per_interval(figures.cpu_us.saturating_sub(cpu_us) * 1000).min(1000),
                messages_per_second: per_interval(figures.messages.saturating_sub(messages) * 1_000_000),
                figures,
            }
        };
        self.rows = sample.services.drain(..).map(row).collect();
        self.node = sample;
    }

    pub fn find(&self, address: u32) -> Option<&Row> {
        self.rows.binary_search_by_key(&address, |row| row.figures.address).ok().map(|index| &self.rows[index])
    }

    /// The indices of the rows whose address or title holds `filter`, stuck ones first.
    pub fn arrange(&self, order: Order, filter: &str) -> Vec<usize> {
        let filter = filter.to_lowercase();
        let matches = |Figures { address, title, .. }: &Figures| {
            filter.is_empty() || format!("{} {title}", Handle(*address)).to_lowercase().contains(&filter)
        };
        let mut shown: Vec<_> = (0..self.rows.len()).filter(|&index| matches(&self.rows[index].figures)).collect();
        shown.sort_by_key(|&index| {
            let Row { figures, cpu_load, messages_per_second } = &self.rows[index];
            let amount = match order {
                Order::Address | Order::Title => (0, 0),
                // Light work rounds to no load, and should still come before none.
                Order::Cpu => (*cpu_load, *messages_per_second),
                Order::Time => (figures.cpu_us, 0),
                Order::Memory => (figures.memory.unwrap_or(0) as u64, 0),
                Order::Mailbox => (figures.mailbox as u64, 0),
                Order::Rate => (*messages_per_second, 0),
            };
            (figures.stuck_seconds.is_none(), Reverse(amount), (order == Order::Title).then_some(&figures.title))
        });
        shown
    }

    pub fn summary(&self) -> [String; 3] {
        let Sample { pid, folder, now_us, workers, resident_bytes, .. } = &self.node;
        let sum = |amount: fn(&Row) -> u64| self.rows.iter().map(amount).sum::<u64>();
        [
            format!("Node {pid}, up {}, in {}", clock_time(now_us / 1_000_000), printable(folder)),
            format!(
                "Services {}   stuck {}   messages/s {}   in mailboxes {}",
                self.rows.len(),
                sum(|row| row.figures.stuck_seconds.is_some().into()),
                sum(|row| row.messages_per_second),
                sum(|row| row.figures.mailbox as u64),
            ),
            format!(
                "CPU {:.1}% of {}%   resident {}   Lua heaps {}",
                sum(|row| row.cpu_load) as f64 / 10.0,
                workers * 100,
                size(*resident_bytes),
                size(sum(|row| row.figures.memory.unwrap_or(0) as u64) as usize),
            ),
        ]
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let figures = &self.figures;
        let mark = figures.stuck_seconds.map(|seconds| format!("STUCK {seconds}s ")).unwrap_or_default();
        f.write_str(&align([
            Handle(figures.address).to_string(),
            format!("{:.1}", self.cpu_load as f64 / 10.0),
            format!("{:.1}", figures.cpu_us as f64 / 1e6),
            figures.memory.map_or("-".into(), size),
            figures.mailbox.to_string(),
            self.messages_per_second.to_string(),
            mark + &figures.title,
        ]))
    }
}

/// The column that is `marked` gets a star.
pub fn heading(marked: Option<Order>) -> String {
    let columns = [
        (Order::Address, "ADDRESS"),
        (Order::Cpu, "CPU%"),
        (Order::Time, "TIME"),
        (Order::Memory, "MEMORY"),
        (Order::Mailbox, "MAILBOX"),
        (Order::Rate, "MSG/S"),
        (Order::Title, "SERVICE"),
    ];
    align(columns.map(|(order, name)| if marked == Some(order) { format!("*{name}") } else { name.into() }))
}

fn align([address, cpu, time, memory, mailbox, rate, title]: [String; 7]) -> String {
    format!("{address:<9} {cpu:>5} {time:>8} {memory:>7} {mailbox:>8} {rate:>7}  {title}")
}

fn size(bytes: usize) -> String {
    let (shift, unit) = [(30, 'G'), (20, 'M')].into_iter().find(|(shift, _)| bytes >> shift > 0).unwrap_or((10, 'K'));
    format!("{:.1}{unit}", bytes as f64 / f64::from(1u32 << shift))
}

fn clock_time(seconds: u64) -> String {
    format!("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}
