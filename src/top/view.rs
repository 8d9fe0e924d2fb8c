//! What the user is looking at, and how keys change that.

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::sample::Sample;
use super::table::{Order, Table};
use crate::terminal::printable;

const MAX_FILTER_BYTES: usize = 200;

#[derive(Default)]
pub struct View {
    pub table: Table,
    pub order: Order,
    pub filter: String,
    pub is_typing: bool,
    /// Indices of the table's rows.
    pub shown: Vec<usize>,
    /// Places in `shown`.
    pub cursor: usize,
    pub first_visible: usize,
    /// The address that the cursor follows as the order changes, once the user has moved it.
    followed: Option<u32>,
    /// How many lines the last drawing had room for.
    pub page: usize,
    pub detail: Option<Detail>,
    /// Why the table is not fresh.
    pub trouble: Option<String>,
}

/// One service's coroutines.
pub struct Detail {
    pub address: u32,
    /// None until the node has answered.
    pub lines: Option<Vec<String>>,
    pub first_visible: usize,
}

pub enum Action {
    Inspect(u32),
    Quit,
}

impl View {
    pub fn new(table: Table) -> View {
        let mut view = View { table, ..View::default() };
        view.arrange();
        view
    }

    pub fn update(&mut self, sample: Sample) {
        self.table.update(sample);
        self.trouble = None;
        self.arrange();
    }

    pub fn show_detail(&mut self, address: u32, text: &str) {
        if let Some(detail) = self.detail.as_mut().filter(|detail| detail.address == address) {
            detail.lines = Some(text.lines().map(printable).collect());
        }
    }

    pub fn press(&mut self, key: KeyEvent) -> Option<Action> {
        match key.code {
            KeyCode::Char('c') if key.modifiers == KeyModifiers::CONTROL => return Some(Action::Quit),
            KeyCode::Char(_) if key.modifiers.contains(KeyModifiers::CONTROL) => {}
            code if self.is_typing => self.edit_filter(code),
            KeyCode::Char('q') => return Some(Action::Quit),
            KeyCode::Enter => {
                let address = self.detail.as_ref().map(|detail| detail.address).or(self.address_at_cursor())?;
                self.detail = Some(Detail { address, lines: None, first_visible: 0 });
                self.followed = Some(address);
                return Some(Action::Inspect(address));
            }
            KeyCode::Esc if self.detail.is_some() => self.detail = None,
            code => match &mut self.detail {
                Some(detail) => detail.first_visible = moved(detail.first_visible, code, self.page)?,
                None => self.press_in_table(code),
            },
        }
        None
    }

    fn press_in_table(&mut self, code: KeyCode) {
        if let Some(place) = moved(self.cursor, code, self.page) {
            self.cursor = place.min(self.shown.len().saturating_sub(1));
            self.followed = self.address_at_cursor().filter(|_| code != KeyCode::Home);
            return;
        }
        match code {
            KeyCode::Char('/') => self.is_typing = true,
            KeyCode::Esc => self.filter.clear(),
            KeyCode::Char('a') => self.order = Order::Address,
            KeyCode::Char('c') => self.order = Order::Cpu,
            KeyCode::Char('t') => self.order = Order::Time,
            KeyCode::Char('m') => self.order = Order::Memory,
            KeyCode::Char('b') => self.order = Order::Mailbox,
            KeyCode::Char('r') => self.order = Order::Rate,
            KeyCode::Char('s') => self.order = Order::Title,
            _ => return,
        }
        self.start_over();
    }

    fn edit_filter(&mut self, code: KeyCode) {
        match code {
            KeyCode::Char(typed) if !typed.is_control() && self.filter.len() < MAX_FILTER_BYTES => {
                self.filter.push(typed)
            }
            KeyCode::Backspace => _ = self.filter.pop(),
            KeyCode::Enter => self.is_typing = false,
            KeyCode::Esc => (self.is_typing, self.filter) = (false, String::new()),
            _ => return,
        }
        self.start_over();
    }

    fn start_over(&mut self) {
        (self.cursor, self.followed) = (0, None);
        self.arrange();
    }

    fn arrange(&mut self) {
        self.shown = self.table.arrange(self.order, &self.filter);
        let place_of = |address| self.shown.iter().position(|&row| self.table.rows[row].figures.address == address);
        self.cursor = self.followed.and_then(place_of).unwrap_or(self.cursor).min(self.shown.len().saturating_sub(1));
    }

    fn address_at_cursor(&self) -> Option<u32> {
        self.shown.get(self.cursor).map(|&row| self.table.rows[row].figures.address)
    }
}

/// Where a key of movement leads, which may be past the end.
fn moved(place: usize, code: KeyCode, page: usize) -> Option<usize> {
    Some(match code {
        KeyCode::Up | KeyCode::Char('k') => place.saturating_sub(1),
        KeyCode::Down | KeyCode::Char('j') => place.saturating_add(1),
        KeyCode::PageUp => place.saturating_sub(page),
        KeyCode::PageDown => place.saturating_add(page),
        KeyCode::Home => 0,
        KeyCode::End => usize::MAX,
        _ => return None,
    })
}
