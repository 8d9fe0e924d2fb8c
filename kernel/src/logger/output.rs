//! Where the stock logger writes: standard output, or a file that may be rotated.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::settings::Rotation;

pub struct Output {
    out: BufWriter<Box<dyn Write + Send>>,
    path: Option<PathBuf>,
    rotation: Option<Rotation>,
    /// Bytes in the file, or since a rotation failed.
    size: u64,
}

impl Output {
    pub fn open(path: Option<PathBuf>, rotation: Option<Rotation>) -> Result<Output, String> {
        let mut output = Output { out: BufWriter::new(Box::new(io::stdout())), path, rotation, size: 0 };
        output.reopen().map_err(|error| error.to_string())?;
        Ok(output)
    }

    pub fn is_file(&self) -> bool {
        self.path.is_some()
    }

    /// A line is never split between files, and is written even if the rotation before it fails.
    pub fn write_line(&mut self, line: &[u8]) -> io::Result<()> {
        let length = line.len() as u64;
        let due = self.rotation.filter(|rotation| self.size > 0 && self.size + length > rotation.bytes);
        if let Some(Err(error)) = due.map(|rotation| self.rotate(rotation.kept_files)) {
            log::error!("cannot rotate the log: {error}");
        }
        self.size += length;
        // In one piece, so that a full buffer does not let `print` cut into the line.
        self.out.write_all(line)
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }

    /// If the file cannot be opened, the old one stays in use.
    pub fn reopen(&mut self) -> io::Result<()> {
        let Some(path) = &self.path else { return Ok(()) };
        let file = append_to(path).map_err(io::Error::other)?;
        // A failure here shows again at the next write.
        _ = self.out.flush();
        self.size = file.metadata().map_or(0, |metadata| metadata.len());
        self.out = BufWriter::new(Box::new(file));
        Ok(())
    }

    fn rotate(&mut self, kept_files: u64) -> io::Result<()> {
        self.size = 0;
        let Some(path) = &self.path else { return Ok(()) };
        match fs::symlink_metadata(path) {
            Ok(metadata) if metadata.is_file() => shift(path, kept_files)?,
            // Such as /dev/stdout, or a pipe.
            Ok(_) => return Ok(()),
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => return Err(error),
        }
        self.reopen()
    }
}

/// Renames `path` to `path.1`, that to `path.2` and so on. It stops at the first gap, so that trying again after a
/// failure pushes out no more files.
fn shift(path: &Path, kept_files: u64) -> io::Result<()> {
    let numbered = |number: u64| {
        let mut name = path.as_os_str().to_owned();
        name.push(format!(".{number}"));
        PathBuf::from(name)
    };
    let gap = (1..kept_files).find(|&number| !numbered(number).exists()).unwrap_or(kept_files);
    for number in (1..gap).rev() {
        fs::rename(numbered(number), numbered(number + 1))?;
    }
    fs::rename(path, numbered(1))
}

pub fn append_to(path: &Path) -> Result<File, String> {
    OpenOptions::new()
        .append(true)
        .create(true)
        .open(path)
        .map_err(|error| format!("cannot open {}: {error}", path.display()))
}
