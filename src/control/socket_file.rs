//! A listening socket's name in the file system, from its making to its removal.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{self, Path, PathBuf};
use std::time::Duration;

use socket2::{Domain, SockAddr, Socket, Type};

/// What `sockaddr_un` holds.
pub const MAX_PATH_BYTES: usize = 107;
const BACKLOG: i32 = 64;
/// A connection waits only if the backlog is full, as that of a suspended node may be.
const CONNECT_PATIENCE: Duration = Duration::from_secs(1);

pub struct SocketFile {
    pub listener: UnixListener,
    path: PathBuf,
    inode: u64,
}

impl SocketFile {
    /// Takes the place of a dead node's socket, and of nothing else.
    pub fn bind(path: &Path) -> Result<SocketFile, String> {
        remove_if_stale(path);
        let bind = || {
            let socket = Socket::new(Domain::UNIX, Type::STREAM, None)?;
            socket.bind(&SockAddr::unix(path)?)?;
            // Nobody can connect before the `listen`, whatever the umask allowed.
            fs::set_permissions(path, Permissions::from_mode(0o600))?;
            socket.listen(BACKLOG)?;
            // Absolute, since a game may change its folder.
            Ok(SocketFile {
                listener: socket.into(),
                path: path::absolute(path)?,
                inode: path.symlink_metadata()?.ino(),
            })
        };
        bind().map_err(|error: io::Error| match error.kind() {
            ErrorKind::AddrInUse if is_socket(path) => format!("another process listens on {}", path.display()),
            ErrorKind::AddrInUse => format!("{} exists and is not a socket", path.display()),
            _ => format!("cannot listen on {}: {error}", path.display()),
        })
    }
}

impl Drop for SocketFile {
    fn drop(&mut self) {
        if self.path.symlink_metadata().is_ok_and(|found| found.ino() == self.inode) {
            _ = fs::remove_file(&self.path);
        }
    }
}

pub fn connect(path: &Path) -> io::Result<UnixStream> {
    let socket = Socket::new(Domain::UNIX, Type::STREAM, None)?;
    socket.set_write_timeout(Some(CONNECT_PATIENCE))?;
    socket.connect(&SockAddr::unix(path)?)?;
    Ok(socket.into())
}

/// Whether no process listens there.
pub fn is_dead(path: &Path) -> bool {
    connect(path).is_err_and(|error| matches!(error.kind(), ErrorKind::ConnectionRefused | ErrorKind::NotFound))
}

pub fn remove_if_stale(path: &Path) {
    if is_socket(path) && is_dead(path) {
        _ = fs::remove_file(path);
    }
}

fn is_socket(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.file_type().is_socket())
}
