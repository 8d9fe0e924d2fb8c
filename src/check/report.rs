use std::collections::BTreeMap;
use std::fmt::{self, Display};

use crate::terminal::printable;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    /// It stops the node, or a service that the game is sure to need.
    Error,
    /// It stops code that may never run.
    Warning,
}

#[derive(Default)]
pub struct Report {
    /// By file, line and text. What is found by several ways stands once, at its worst.
    findings: BTreeMap<(String, Option<usize>, String), Severity>,
    notes: Vec<(String, Vec<String>)>,
    /// How many Lua files and libraries were read, if the check got that far.
    pub read: Option<(usize, usize)>,
}

impl Report {
    /// `place` is `file:line`, a file, or empty if the text tells.
    pub fn add(&mut self, severity: Severity, place: &str, text: impl Display) {
        let numbered = place.rsplit_once(':').and_then(|(file, line)| Some((file, Some(line.parse().ok()?))));
        let (file, line) = numbered.unwrap_or((place, None));
        let worst = self.findings.entry((file.into(), line, text.to_string())).or_insert(severity);
        *worst = severity.min(*worst);
    }

    pub fn note(&mut self, text: String, list: Vec<String>) {
        self.notes.push((text, list));
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.findings.values().filter(|&&found| found == severity).count()
    }
}

impl Display for Report {
    /// The errors come last, where a terminal still shows them.
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (text, list) in &self.notes {
            writeln!(out, "note: {}", printable(text))?;
            list.iter().try_for_each(|item| writeln!(out, "  {}", printable(item)))?;
        }
        for (severity, label) in [(Severity::Warning, "warning"), (Severity::Error, "error")] {
            for ((file, line, text), _) in self.findings.iter().filter(|(_, found)| **found == severity) {
                let line = line.map(|line| format!(":{line}")).unwrap_or_default();
                let gap = if file.is_empty() { "" } else { ": " };
                writeln!(out, "{label}: {}{line}{gap}{}", printable(file), printable(text))?;
            }
        }
        let errors = counted(self.count(Severity::Error), "error", "errors");
        write!(out, "{errors} and {}", counted(self.count(Severity::Warning), "warning", "warnings"))?;
        if let Some((files, libraries)) = self.read {
            let libraries = counted(libraries, "native library", "native libraries");
            write!(out, " in the config, {} and {libraries}", counted(files, "Lua file", "Lua files"))?;
        }
        writeln!(out)
    }
}

fn counted(count: usize, one: &str, several: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { several })
}
