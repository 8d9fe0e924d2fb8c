//! One frame. Only the rows in sight are turned into text.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Text};
use skyloom_kernel::Handle;

use super::table::{self, Row};
use super::view::{Detail, View};

const TABLE_KEYS: &str = "enter coroutines   / filter   a c t m b r s sort   q quit";
const DETAIL_KEYS: &str = "enter ask again   esc back   q quit";

pub fn draw(frame: &mut Frame, view: &mut View) {
    let heights = [Constraint::Length(3), Constraint::Length(1), Constraint::Fill(1), Constraint::Length(1)];
    let [summary, heading, body, footer] = Layout::vertical(heights).areas(frame.area());
    view.page = usize::from(body.height).max(1);
    let lines = match &mut view.detail {
        Some(detail) => detail_lines(view.table.find(detail.address), detail, view.page),
        None => table_lines(view),
    };
    frame.render_widget(Text::from_iter(view.table.summary()), summary);
    frame.render_widget(Line::from(table::heading(Some(view.order))).bold(), heading);
    frame.render_widget(Text::from(lines), body);
    frame.render_widget(footer_line(view), footer);
}

fn table_lines(view: &mut View) -> Vec<Line<'static>> {
    let fullest = view.first_visible.min(view.shown.len().saturating_sub(view.page));
    view.first_visible = fullest.clamp((view.cursor + 1).saturating_sub(view.page), view.cursor);
    let line = |(place, &row): (usize, &usize)| {
        let line = row_line(&view.table.rows[row]);
        if place == view.cursor { line.reversed() } else { line }
    };
    view.shown.iter().enumerate().skip(view.first_visible).take(view.page).map(line).collect()
}

fn detail_lines(row: Option<&Row>, detail: &mut Detail, page: usize) -> Vec<Line<'static>> {
    let row = row.map_or_else(|| format!("{} has ended", Handle(detail.address)).into(), row_line);
    let mut lines = vec![row, Line::default()];
    let room = page.saturating_sub(lines.len());
    match &detail.lines {
        None => lines.push("Asking...".into()),
        Some(text) => {
            detail.first_visible = detail.first_visible.min(text.len().saturating_sub(room));
            lines.extend(text[detail.first_visible..].iter().take(room).cloned().map(Line::from));
        }
    }
    lines
}

fn row_line(row: &Row) -> Line<'static> {
    let style = if row.figures.stuck_seconds.is_some() { Style::new().red().bold() } else { Style::new() };
    Line::styled(row.to_string(), style)
}

fn footer_line(view: &View) -> Line<'static> {
    let place = format!("{}/{}", (view.cursor + 1).min(view.shown.len()), view.shown.len());
    match &view.trouble {
        _ if view.is_typing => format!("{place}   filter: {}_", view.filter).into(),
        Some(trouble) => Line::from(format!("Not fresh: {trouble}")).red(),
        None if view.detail.is_some() => DETAIL_KEYS.into(),
        None if view.filter.is_empty() => format!("{place}   {TABLE_KEYS}").into(),
        None => format!("{place} with '{}'   {TABLE_KEYS}", view.filter).into(),
    }
}
