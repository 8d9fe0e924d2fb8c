//! The private folders that hold the default sockets, each named `PID.sock`.

use std::fs::{self, DirBuilder};
use std::io::ErrorKind;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::{env, process};

use super::socket_file::{self, SocketFile};

/// Binds in the first folder that will do.
pub fn bind() -> Result<SocketFile, String> {
    let mut problems = Vec::new();
    for folder in candidates() {
        match bind_in(&folder) {
            Ok(socket) => return Ok(socket),
            Err(problem) => problems.push(problem),
        }
    }
    Err(problems.join("; "))
}

fn bind_in(folder: &Path) -> Result<SocketFile, String> {
    match DirBuilder::new().mode(0o700).create(folder) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => {
            return Err(format!("cannot make {}: {error}", folder.display()));
        }
        _ => verify(folder)?,
    }
    // The socket of a living process is spared even if it refuses, as it does between its bind and its listen.
    for (_, path) in sockets_in(folder).filter(|(pid, _)| !Path::new("/proc").join(pid.to_string()).exists()) {
        socket_file::remove_if_stale(&path);
    }
    SocketFile::bind(&folder.join(format!("{}.sock", process::id())))
}

/// The sockets of this user's nodes, by pid. Some may be stale.
pub fn sockets() -> Vec<(u32, PathBuf)> {
    let folders = candidates().into_iter().filter(|folder| verify(folder).is_ok());
    let mut sockets: Vec<_> = folders.flat_map(|folder| sockets_in(&folder)).collect();
    sockets.sort();
    sockets
}

/// Where [`sockets`] looks, for an error.
pub fn describe() -> String {
    let describe = |folder: &PathBuf| match verify(folder) {
        Err(problem) if folder.symlink_metadata().is_ok() => format!("not in one that is unsafe ({problem})"),
        _ => format!("in {}", folder.display()),
    };
    candidates().iter().map(describe).collect::<Vec<_>>().join(" and ")
}

/// A node that a service manager starts often has no `XDG_RUNTIME_DIR` when the user's shell has one.
fn candidates() -> Vec<PathBuf> {
    let absolute = |variable| env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    let runtime = absolute("XDG_RUNTIME_DIR").map(|path| path.join("skyloom"));
    let temporary = absolute("TMPDIR").unwrap_or("/tmp".into()).join(format!("skyloom-{}", user()));
    runtime.into_iter().chain([temporary]).collect()
}

/// Anybody can make a name in `/tmp` first, and so pose as a node.
fn verify(folder: &Path) -> Result<(), String> {
    let problem = match folder.symlink_metadata() {
        Err(error) => format!("cannot be read: {error}"),
        Ok(found) if found.is_symlink() => "is a symbolic link".into(),
        Ok(found) if !found.is_dir() => "is not a folder".into(),
        Ok(found) if found.uid() != user() => format!("belongs to user {}", found.uid()),
        Ok(found) if found.mode() & 0o077 != 0 => format!("has mode {:o}, not 700", found.mode() & 0o777),
        Ok(_) => return Ok(()),
    };
    Err(format!("{} {problem}", folder.display()))
}

fn sockets_in(folder: &Path) -> impl Iterator<Item = (u32, PathBuf)> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| Some((entry.file_name().to_str()?.strip_suffix(".sock")?.parse().ok()?, entry.path())))
}

fn user() -> u32 {
    rustix::process::geteuid().as_raw()
}
