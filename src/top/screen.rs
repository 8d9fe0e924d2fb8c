//! The terminal and the event loop. Whatever can wait has a thread, so keys work whatever the node does.

use std::mem::ManuallyDrop;
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::time::{Duration, Instant};
use std::{io, iter, thread};

use ratatui::DefaultTerminal;
use ratatui::crossterm::{cursor, event, execute};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;

use super::inspect::Inspect;
use super::sample::{Sample, TakeSample};
use super::table::Table;
use super::view::{Action, View};
use super::{FIRST_INTERVAL, draw};
use crate::control::Client;

const INTERVAL: Duration = Duration::from_secs(1);
/// Sampling a large node rests this many times as long as it took, so that watching stays a small load.
const REST_FACTOR: u32 = 4;

enum Event {
    Input(event::Event),
    Sampled(Result<Sample, String>),
    Inspected(u32, String),
    End(Result<(), String>),
}

pub fn run(node: &Client, table: Table) -> Result<(), String> {
    // No room, so that samples do not pile up behind a slow terminal.
    let (sender, events) = mpsc::sync_channel(0);
    let (inspector, addresses) = mpsc::channel();
    let mut signals =
        Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM]).map_err(|error| format!("cannot handle signals: {error}"))?;
    let outcome = ratatui::try_init().map_err(terminal_failure).and_then(|terminal| {
        // Its destructor would panic if the terminal had been closed.
        let mut terminal = ManuallyDrop::new(terminal);
        spawn(node, &sender, move |_, events| _ = signals.forever().next().map(|_| events.send(Event::End(Ok(())))))?;
        spawn(node, &sender, |_, events| read_input(events))?;
        spawn(node, &sender, take_samples)?;
        spawn(node, &sender, move |node, events| inspect(node, events, &addresses))?;
        show(&mut terminal, View::new(table), &events, &inspector)
    });
    // A terminal that cannot be restored cannot show an error either.
    ratatui::try_restore().and_then(|()| execute!(io::stdout(), cursor::Show)).map_or(Ok(()), |()| outcome)
}

fn spawn(
    node: &Client,
    events: &SyncSender<Event>,
    work: impl FnOnce(&Client, &SyncSender<Event>) + Send + 'static,
) -> Result<(), String> {
    let (node, events) = (node.clone(), events.clone());
    let spawned = thread::Builder::new().spawn(move || work(&node, &events));
    spawned.map(drop).map_err(|error| format!("cannot start a thread: {error}"))
}

fn show(
    terminal: &mut DefaultTerminal,
    mut view: View,
    events: &Receiver<Event>,
    inspector: &Sender<u32>,
) -> Result<(), String> {
    loop {
        terminal.draw(|frame| draw::draw(frame, &mut view)).map_err(terminal_failure)?;
        match events.recv().unwrap_or(Event::End(Ok(()))) {
            Event::Input(input) => match input.as_key_press_event().and_then(|key| view.press(key)) {
                Some(Action::Inspect(address)) => _ = inspector.send(address),
                Some(Action::Quit) => return Ok(()),
                None => {}
            },
            Event::Sampled(Ok(sample)) => view.update(sample),
            Event::Sampled(Err(trouble)) => view.trouble = Some(trouble),
            Event::Inspected(address, text) => view.show_detail(address, &text),
            Event::End(outcome) => return outcome,
        }
    }
}

fn terminal_failure(error: io::Error) -> String {
    format!("cannot use the terminal: {error}")
}

fn read_input(events: &SyncSender<Event>) {
    let next = || event::read().map_or_else(|error| Event::End(Err(terminal_failure(error))), Event::Input);
    while events.send(next()).is_ok() {}
}

fn take_samples(node: &Client, events: &SyncSender<Event>) {
    let mut rest = FIRST_INTERVAL;
    loop {
        thread::sleep(rest);
        let began = Instant::now();
        let sample = node.ask(&TakeSample);
        rest = if sample.is_ok() { INTERVAL.max(began.elapsed() * REST_FACTOR) } else { INTERVAL };
        let event = match sample {
            Err(_) if node.is_gone() => Event::End(Err("the node has stopped".into())),
            sample => Event::Sampled(sample),
        };
        if events.send(event).is_err() {
            return;
        }
    }
}

fn inspect(node: &Client, events: &SyncSender<Event>, addresses: &Receiver<u32>) {
    // Of those that were chosen during the last question, only the latest is still on the screen.
    for address in iter::from_fn(|| addresses.recv().ok().map(|first| addresses.try_iter().last().unwrap_or(first))) {
        let text = node.ask(&Inspect { address }).unwrap_or_else(|problem| problem);
        _ = events.send(Event::Inspected(address, text));
    }
}
