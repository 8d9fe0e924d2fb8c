//! What an operator does to a running node.

use std::{fs, io};

use fastrand::Rng;

use crate::Verdict;
use crate::node::Node;
use crate::window::spread;

#[derive(Debug)]
enum Fault {
    Kill(&'static str),
    Reload(&'static str),
    ReloadBroken,
    Top,
    Profile,
    Scrape,
    Survey,
}

fn expect(node: &Node, arguments: &[&str], status: i32, text: &str) -> io::Result<()> {
    let (given, output) = node.tool(arguments)?;
    if given == Some(status) && output.contains(text) { Ok(()) } else { Err(io::Error::other(output)) }
}

/// The edit keeps the numbers of the lines, and the file is replaced whole, as a service may be starting from it.
fn edit(node: &Node, file: &str, statement: &str) -> io::Result<()> {
    let source = fs::read_to_string(node.path(file))?;
    let original = source.split_once("--[[edited]]").map_or(&*source, |(_, original)| original);
    fs::write(node.path("edited"), format!("{statement} --[[edited]]{original}"))?;
    fs::rename(node.path("edited"), node.path(file))
}

fn kill(node: &Node, victim: &str) -> io::Result<()> {
    let newest = node.services()?.into_iter().rfind(|(_, script)| script == victim).map(|(address, _)| address);
    match node.console(&format!("kill {}", newest.as_deref().unwrap_or(victim))) {
        // It has just ended, or has yet to be restarted.
        Err(error) if ["there is no service", "not an address"].iter().any(|text| error.to_string().contains(text)) => {
            Ok(())
        }
        outcome => outcome.map(drop),
    }
}

impl Fault {
    fn inflict(&self, node: &Node, random: &mut Rng) -> io::Result<()> {
        let number = random.u32(..);
        let edition = |file: &str| format!("_G[{file:?}] = {number}");
        match *self {
            Fault::Kill(victim) => kill(node, victim),
            Fault::Reload(file) => {
                edit(node, file, &edition(file)).and_then(|()| expect(node, &["reload", file], 0, "reloaded"))
            }
            Fault::ReloadBroken => {
                let file = random.choice(node.game.reloadable).unwrap();
                edit(node, file, "BROKEN = =")?;
                expect(node, &["reload", file], 1, "unexpected symbol").and(edit(node, file, &edition(file)))
            }
            Fault::Top => expect(node, &["top"], 0, "snlua launcher"),
            Fault::Profile => match node.tool(&["profile", "--seconds", "0.5"])? {
                (Some(0), _) => Ok(()),
                (_, output) if output.contains("no worker was seen running") => Ok(()),
                (_, output) => Err(io::Error::other(output)),
            },
            Fault::Scrape => node.scrape().map(drop),
            Fault::Survey => {
                ["stat", "mem", "netstat", "cmem"].iter().try_for_each(|line| node.console(line).map(drop))
            }
        }
    }
}

pub fn inflict(node: &Node, random: Rng) -> usize {
    let mut faults = vec![Fault::ReloadBroken, Fault::Top, Fault::Profile, Fault::Scrape, Fault::Survey];
    faults.extend(node.game.reloadable.iter().copied().map(Fault::Reload));
    faults.extend(node.game.victims.iter().copied().filter(|_| node.has_kills()).map(Fault::Kill));
    spread(node, faults, random, |fault, random| {
        if let Err(error) = fault.inflict(node, random) {
            node.find(Verdict::ToolFailed, format!("{fault:?}: {error}"));
        }
    })
}
