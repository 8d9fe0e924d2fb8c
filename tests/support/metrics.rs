//! Scraping a node whose config has `metrics = '127.0.0.1:0'`.

use super::client::http;
use super::{PATIENCE, Process, eventually};

pub struct Metrics {
    pub port: u16,
}

impl Metrics {
    pub fn of(node: &Process) -> Metrics {
        Metrics { port: node.await_output(r"metrics are at http://127\.0\.0\.1:(\d+)/metrics\n").parse().unwrap() }
    }

    #[track_caller]
    pub fn page(&self) -> String {
        let (status, page) = http(self.port, "GET /metrics", "").expect("the node answers");
        assert_eq!(status, 200, "{page}");
        page
    }

    /// `series` is a name with its labels, as the page has it.
    #[track_caller]
    pub fn value(&self, series: &str) -> f64 {
        let page = self.page();
        value_in(&page, series).unwrap_or_else(|| panic!("there is no {series}:\n{page}"))
    }

    #[track_caller]
    pub fn await_value(&self, series: &str, holds: impl Fn(f64) -> bool) -> f64 {
        let found = eventually(PATIENCE, || value_in(&self.page(), series).filter(|&value| holds(value)));
        found.unwrap_or_else(|| panic!("{series} never had the value:\n{}", self.page()))
    }
}

pub fn value_in(page: &str, series: &str) -> Option<f64> {
    page.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' ')?.parse().ok())
}
