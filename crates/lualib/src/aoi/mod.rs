//! The native half of `skyloom.aoi`. The Lua half gives members their labels, keeps their places, and checks numbers.

mod grid;

use std::ffi::CStr;

use skyloom_lua::{Library, Object, Stack, Type, entry};

use grid::{Event, Grid, Label, Point};

pub static LIBRARIES: &[&Library] = &[&AOI];

static AOI: Library = Library {
    name: c"skyloom.private.aoi",
    functions: &[(c"grid", entry(new_grid)), (c"step", entry(step)), (c"near", entry(near))],
};

impl Object for Grid {
    const NAME: &'static CStr = c"skyloom.aoi.grid";
}

/// The argument that gives the ids of the members whose labels are negative. Any other label is its member's id.
const IDS: i32 = 2;

/// An event and a label. These wait in a buffer, since the grid cannot be held while Lua allocates.
type Record = [u8; 9];

#[inline]
fn record(found: &mut Vec<u8>, event: Event, label: Label) {
    let mut record: Record = [event as u8; 9];
    record[1..].copy_from_slice(&label.to_ne_bytes());
    found.extend_from_slice(&record);
    // Taking it back needs no branch, and one here would often be mispredicted.
    found.truncate(found.len() - size_of::<Record>() * usize::from(event == Event::None));
}

/// Pushes the ids of those with this event.
fn push_list(stack: Stack, found: &[u8], event: Event) -> i32 {
    let records: &[Record] = found.as_chunks().0;
    let listed = || records.iter().filter(|record| record[0] == event as u8);
    stack.push_table(listed().count(), 0);
    for (&[_, label @ ..], position) in listed().zip(1..) {
        match Label::from_ne_bytes(label) {
            id @ 0.. => _ = stack.push(id),
            label => _ = stack.push_item(IDS, label.wrapping_neg()),
        }
        stack.pop_into_item(-2, position);
    }
    1
}

/// The two numbers from `index`, unless those are nil.
fn point(stack: Stack, index: i32) -> Option<Point> {
    Some(Point { x: stack.number(index)?, y: stack.number(index + 1)? })
}

fn new_grid(stack: Stack) -> i32 {
    let radius = stack.number(1).unwrap_or_else(|| stack.bad_argument(1, c"expected a radius"));
    stack.push_object::<Grid>();
    stack.check_object::<Grid>(-1).with(|grid| grid.radius = radius);
    1
}

fn step(stack: Stack) -> i32 {
    let (grid, label) = (stack.check_object::<Grid>(1), stack.check_integer(3));
    let (from, to) = (point(stack, 4), point(stack, 6));
    stack.check_type(IDS, Type::Table);
    stack.with_buffer(|found| {
        grid.with(|grid| grid.step(label, from, to, |event, other| record(found, event, other)));
        [Event::Enter, Event::Move, Event::Leave].into_iter().map(|event| push_list(stack, found, event)).sum()
    })
}

fn near(stack: Stack) -> i32 {
    let (grid, except) = (stack.check_object::<Grid>(1), stack.optional(6, Stack::check_integer));
    let (Some(centre), Some(radius)) = (point(stack, 3), stack.number(5)) else {
        stack.bad_argument(3, c"expected a point and a radius")
    };
    stack.check_type(IDS, Type::Table);
    stack.with_buffer(|found| {
        grid.with(|grid| grid.near(centre, radius, except, |label| record(found, Event::Enter, label)));
        push_list(stack, found, Event::Enter)
    })
}
