//! `skyloom top`: a live table of a node's services. `sample` and `inspect` run in the node, the rest in the command.

mod draw;
pub mod inspect;
pub mod sample;
mod screen;
mod table;
mod view;

use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};
use std::thread;
use std::time::Duration;

use crate::control::{Client, Request, Target};
use table::{Order, Table};

/// A rate takes two samples. The first two are this far apart.
const FIRST_INTERVAL: Duration = Duration::from_millis(500);

pub fn run(target: &Target) -> Result<bool, String> {
    let node = target.find()?;
    let mut table = Table::default();
    table.update(node.ask(&Request::Sample)?);
    if io::stdout().is_terminal() { screen::run(&node, table) } else { print_once(&node, table) }.map(|()| true)
}

fn print_once(node: &Client, mut table: Table) -> Result<(), String> {
    thread::sleep(FIRST_INTERVAL);
    table.update(node.ask(&Request::Sample)?);
    let rows = table.arrange(Order::default(), "").into_iter().map(|index| table.rows[index].to_string());
    let mut lines = table.summary().into_iter().chain([table::heading(None)]).chain(rows);
    let mut out = BufWriter::new(io::stdout().lock());
    match lines.try_for_each(|line| writeln!(out, "{line}")).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(format!("cannot print the table: {error}")),
        _ => Ok(()),
    }
}
