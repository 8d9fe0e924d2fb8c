//! `skyloom top`: a live table of a node's services. `sample` and `inspect` run in the node, the rest in the command.

mod draw;
mod inspect;
mod sample;
mod screen;
mod table;
mod view;

use std::io::{self, BufWriter, IsTerminal, Write};
use std::thread;
use std::time::Duration;

use crate::control::{Client, Target};
use crate::terminal;
pub use inspect::Inspect;
pub use sample::TakeSample;
use table::{Order, Table};

/// A rate takes two samples. The first two are this far apart.
const FIRST_INTERVAL: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    target: Target,
}

pub fn run(options: &Options) -> Result<(), String> {
    let node = options.target.find()?;
    let mut table = Table::default();
    table.update(node.ask(&TakeSample)?);
    if io::stdout().is_terminal() { screen::run(&node, table) } else { print_once(&node, table) }
}

fn print_once(node: &Client, mut table: Table) -> Result<(), String> {
    thread::sleep(FIRST_INTERVAL);
    table.update(node.ask(&TakeSample)?);
    let rows = table.arrange(Order::default(), "").into_iter().map(|index| table.rows[index].to_string());
    let mut lines = table.summary().into_iter().chain([table::heading(None)]).chain(rows);
    let mut out = BufWriter::new(io::stdout().lock());
    terminal::confirm_printed(lines.try_for_each(|line| writeln!(out, "{line}")).and_then(|()| out.flush()))
}
