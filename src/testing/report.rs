//! What `skyloom test` prints.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::terminal::{printable, say};

const MAX_LOG_LINES: usize = 200;
const MAX_PROBLEM_BYTES: usize = 64 << 10;
/// A test that takes this long has its time shown.
const SLOW: Duration = Duration::from_secs(1);

/// One test, or by default the loading of a file.
#[derive(Default)]
pub struct Case {
    test: Option<(i64, String, Instant)>,
    problem: String,
    skipped: Option<String>,
    log: VecDeque<String>,
    dropped_lines: usize,
}

impl Case {
    pub fn new(number: i64, name: String) -> Case {
        Case { test: Some((number, name, Instant::now())), ..Case::default() }
    }

    pub fn number(&self) -> Option<i64> {
        self.test.as_ref().map(|(number, ..)| *number)
    }

    pub fn title(&self, file: &Path) -> String {
        format!("{}: {}", file.display(), self.name())
    }

    fn name(&self) -> &str {
        self.test.as_ref().map_or("(loading the file)", |(_, name, _)| name)
    }

    pub fn fail(&mut self, text: &str) {
        if self.problem.len() < MAX_PROBLEM_BYTES {
            self.problem += text;
            if self.problem.len() >= MAX_PROBLEM_BYTES {
                self.problem += "\n(the rest is left out)";
            }
        }
    }

    pub fn skip(&mut self, reason: String) {
        self.skipped = Some(reason);
    }

    pub fn log(&mut self, line: String) {
        if self.log.len() == MAX_LOG_LINES {
            self.log.pop_front();
            self.dropped_lines += 1;
        }
        self.log.push_back(line);
    }

    fn print_log(&self) {
        if !self.log.is_empty() {
            print(8, "log:");
        }
        if self.dropped_lines > 0 {
            print(10, &format!("({} earlier lines are left out)", self.dropped_lines));
        }
        self.log.iter().for_each(|line| print(10, line));
    }
}

pub struct Report {
    is_verbose: bool,
    began: Instant,
    file: Option<PathBuf>,
    passed: usize,
    skipped: usize,
    failed: Vec<String>,
}

impl Report {
    pub fn new(is_verbose: bool) -> Report {
        Report { is_verbose, began: Instant::now(), file: None, passed: 0, skipped: 0, failed: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.passed + self.skipped + self.failed.len() == 0
    }

    pub fn add(&mut self, file: &Path, case: Case) {
        let has_failed = !case.problem.is_empty();
        let (verdict, note) = match (&case.skipped, &case.test) {
            _ if has_failed => {
                self.failed.push(case.title(file));
                ("FAIL", String::new())
            }
            (Some(reason), _) => {
                self.skipped += 1;
                ("skip", if reason.is_empty() { String::new() } else { format!(" ({reason})") })
            }
            (None, Some((.., began))) => {
                self.passed += 1;
                let took = began.elapsed();
                ("ok", if took < SLOW { String::new() } else { format!(" ({:.1} s)", took.as_secs_f64()) })
            }
            (None, None) if self.is_verbose => ("", String::new()),
            (None, None) => return,
        };
        if self.file.replace(file.into()).as_deref() != Some(file) {
            print(0, &file.display().to_string());
        }
        print(2, &format!("{verdict:<6}{}{note}", case.name()));
        case.problem.lines().for_each(|line| print(8, line));
        if has_failed || self.is_verbose {
            case.print_log();
        }
    }

    /// Tells whether the run has succeeded.
    pub fn summarise(&self) -> bool {
        print(0, "");
        self.failed.iter().for_each(|title| print(0, &format!("FAIL {title}")));
        let (passed, failed, skipped) = (self.passed, self.failed.len(), self.skipped);
        let seconds = self.began.elapsed().as_secs_f64();
        print(0, &format!("{passed} passed, {failed} failed, {skipped} skipped in {seconds:.2} s"));
        failed == 0
    }
}

fn print(indent: usize, text: &str) {
    say(format_args!("{:indent$}{}", "", printable(text)));
}
