//! Points in square cells that are one view radius wide. Only the cells that hold something exist.

use std::collections::HashMap;
use std::hint::black_box;
use std::ops::RangeInclusive;

/// Both are finite.
#[derive(Clone, Copy)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

impl Point {
    /// It gives the same from either end, so views are mutual.
    #[inline]
    fn is_within(self, radius: f64, other: Point) -> bool {
        let (across, down) = (self.x - other.x, self.y - other.y);
        across * across + down * down <= radius * radius
    }
}

/// What a step does to the view between the mover and somebody else.
#[derive(Clone, Copy, PartialEq)]
pub enum Event {
    /// They are out of view at both ends.
    None,
    Enter,
    Move,
    Leave,
}

/// What a member is known by.
pub type Label = i64;

struct Member {
    label: Label,
    at: Point,
}

type Cell = (i64, i64);

/// Those that a view touches.
const USUAL_CELLS: usize = 9;

/// A rectangle of cells.
#[derive(PartialEq)]
struct Area {
    columns: RangeInclusive<i64>,
    rows: RangeInclusive<i64>,
}

impl Area {
    fn contains(&self, (column, row): Cell) -> bool {
        self.columns.contains(&column) && self.rows.contains(&row)
    }

    fn size(&self) -> u64 {
        let length = |range: &RangeInclusive<i64>| range.end().abs_diff(*range.start()) + 1;
        length(&self.columns).saturating_mul(length(&self.rows))
    }
}

#[derive(Default)]
pub struct Grid {
    pub radius: f64,
    /// Players choose their cells, so this keeps the standard library's keyed hash.
    cells: HashMap<Cell, Vec<Member>>,
}

impl Grid {
    /// Adds a member (no `from`), removes it (no `to`) or moves it, and reports everybody who is near either end.
    pub fn step(&mut self, label: Label, from: Option<Point>, to: Option<Point>, mut report: impl FnMut(Event, Label)) {
        // A table, since no branch on who is in view can be predicted.
        const EVENTS: [[Event; 2]; 2] = [[Event::None, Event::Enter], [Event::Leave, Event::Move]];
        let sees = |end: Option<Point>, at| usize::from(end.is_some_and(|end| end.is_within(self.radius, at)));
        let mut classify = |member: &Member| {
            if member.label != label {
                report(EVENTS[sees(from, member.at)][sees(to, member.at)], member.label);
            }
        };
        let [before, after] = [from, to].map(|end| end.map(|end| self.area(end, self.radius)));
        if let Some(after) = &after {
            self.scan(after, None, &mut classify);
        }
        if let Some(before) = before.filter(|before| after.as_ref() != Some(before)) {
            self.scan(&before, after.as_ref(), &mut classify);
        }
        // It is added first, so that a lone member's cell is not freed and made again at each step.
        if let Some(at) = to {
            self.cells.entry(self.cell(at)).or_default().push(Member { label, at });
        }
        if let Some(from) = from {
            self.remove_oldest(label, self.cell(from));
        }
    }

    /// Reports everybody within `radius` of `centre`.
    pub fn near(&self, centre: Point, radius: f64, except: Option<Label>, mut report: impl FnMut(Label)) {
        self.scan(&self.area(centre, radius), None, &mut |member| {
            if centre.is_within(radius, member.at) && Some(member.label) != except {
                report(member.label);
            }
        });
    }

    fn remove_oldest(&mut self, label: Label, cell: Cell) {
        let Some(members) = self.cells.get_mut(&cell) else { return };
        let Some(index) = members.iter().position(|member| member.label == label) else { return };
        members.swap_remove(index);
        if members.is_empty() {
            self.cells.remove(&cell);
            // A wide query walks the table's whole capacity.
            self.cells.shrink_to(self.cells.len() * 4);
        }
    }

    fn scan(&self, area: &Area, done: Option<&Area>, visit: &mut impl FnMut(&Member)) {
        let is_new = |cell: Cell| !done.is_some_and(|done| done.contains(cell));
        if area.size() > self.cells.len() as u64 {
            let occupied = self.cells.iter().filter(|&(&cell, _)| area.contains(cell) && is_new(cell));
            return occupied.flat_map(|(_, members)| members).for_each(visit);
        }
        let cells = area.columns.clone().flat_map(|column| area.rows.clone().map(move |row| (column, row)));
        let mut occupied = Vec::with_capacity(USUAL_CELLS);
        cells.filter(|&cell| is_new(cell)).for_each(|cell| occupied.extend(self.cells.get(&cell)));
        // A large map is not in the processor's cache. This loop is short enough to wait for all its reads at once.
        for members in &occupied {
            members.iter().step_by(2).for_each(|member| _ = black_box(member.label));
        }
        occupied.into_iter().flatten().for_each(visit);
    }

    fn area(&self, centre: Point, radius: f64) -> Area {
        // Rounding lets `is_within` take in a point that is a hair further away.
        let reach = radius * (1.0 + 8.0 * f64::EPSILON);
        let span = |middle: f64| self.line(middle - reach)..=self.line(middle + reach);
        Area { columns: span(centre.x), rows: span(centre.y) }
    }

    fn cell(&self, at: Point) -> Cell {
        (self.line(at.x), self.line(at.y))
    }

    /// A coordinate's column or row. Where floats are more than 1 apart, each has the next number, so the far reaches
    /// neither overflow nor share one cell.
    fn line(&self, coordinate: f64) -> i64 {
        const DENSE: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
        let line = (coordinate / self.radius).floor();
        if line.abs() <= DENSE {
            return line as i64;
        }
        (DENSE as i64 + (line.abs().to_bits() - DENSE.to_bits()) as i64) * line.signum() as i64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn examined(grid: &Grid, centre: Point) -> usize {
        let mut count = 0;
        grid.scan(&grid.area(centre, grid.radius), None, &mut |_| count += 1);
        count
    }

    #[test]
    fn a_view_examines_only_its_neighbourhood_and_empty_cells_are_freed() {
        for (spacing, neighbours) in [(10.0, 9), (-1e30, 1), (1e300, 1)] {
            let point = |label: Label| Point {
                x: ((label % 100) as f64 + 0.5) * spacing,
                y: ((label / 100) as f64 + 0.5) * spacing,
            };
            let mut grid = Grid { radius: 10.0, ..Grid::default() };
            (0..10_000).for_each(|label| grid.step(label, None, Some(point(label)), |_, _| {}));
            assert_eq!(examined(&grid, point(5050)), neighbours);
            (0..10_000).for_each(|label| grid.step(label, Some(point(label)), None, |_, _| {}));
            assert_eq!(grid.cells.capacity(), 0);
        }
    }
}
