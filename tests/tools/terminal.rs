//! A real terminal: a shell in a tmux server of the test's own.

use std::process::Command;

use regex::Regex;

use crate::site::Site;
use crate::support::{BINARY, Folder, PATIENCE, eventually, is_skipped_without, output_of};

pub struct Terminal(Folder);

impl Terminal {
    /// Runs `skyloom top` in `game`. Afterwards the shell says how that ended and whether it left the settings alone.
    pub fn with_top(site: &Site, game: &Folder) -> Option<Terminal> {
        if is_skipped_without(&["tmux"]) {
            return None;
        }
        let script = r#"before=$(stty -g); sh -c 'echo $$ > top.pid; exec "$0" top' "$0"; status=$?
            [ "$before" = "$(stty -g)" ] && echo "restored, status $status"; read line"#;
        let terminal = Terminal(Folder::new());
        let mut start = terminal.command();
        site.enter(&mut start).current_dir(game.path()).args(["new-session", "-d", "-x", "100", "-y", "40"]);
        assert!(start.args(["sh", "-c", script, BINARY]).status().unwrap().success());
        terminal.await_screen("q quit");
        Some(terminal)
    }

    fn command(&self) -> Command {
        let mut command = Command::new("tmux");
        command.env_remove("TMUX").args(["-u", "-f", "/dev/null", "-S"]).arg(self.0.path().join("tmux"));
        command
    }

    pub fn tmux(&self, arguments: &[&str]) -> String {
        output_of(self.command().args(arguments))
    }

    /// Each is a key's name in tmux, or else a text to type.
    pub fn press(&self, keys: &[&str]) {
        self.tmux(&[&["send-keys"], keys].concat());
    }

    #[track_caller]
    pub fn await_screen(&self, pattern: &str) -> String {
        let (regex, screen) = (Regex::new(pattern).unwrap(), || self.tmux(&["capture-pane", "-p"]));
        let found = eventually(PATIENCE, || Some(screen()).filter(|screen| regex.is_match(screen)));
        found.unwrap_or_else(|| panic!("the screen never showed /{pattern}/:\n{}", screen()))
    }

    #[track_caller]
    pub fn expect_restored(&self, status: i32) -> String {
        let screen = self.await_screen(&format!("restored, status {status}"));
        assert_eq!(self.tmux(&["display", "-p", "#{alternate_on} #{cursor_flag}"]), "0 1\n");
        screen
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        _ = self.command().arg("kill-server").output();
    }
}
