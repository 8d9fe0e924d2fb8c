//! The control socket: where it is, who can open it, which node a tool picks, and bad requests.

use std::fs::{self, Permissions};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::site::{READY, Site, game};
use crate::support::{BINARY, Folder, PATIENCE, Process, await_true, send_signal};

const VERSION: &str = env!("CARGO_PKG_VERSION");

fn mode(path: &Path) -> u32 {
    path.symlink_metadata().unwrap().mode() & 0o777
}

fn fallback(site: &Site) -> PathBuf {
    site.path().join(format!("skyloom-{}", site.path().metadata().unwrap().uid()))
}

fn pid_line(node: &Process) -> String {
    format!("Node {},", node.id())
}

fn reply_on(stream: &UnixStream) -> String {
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    let mut reply = String::new();
    BufReader::new(stream).read_line(&mut reply).unwrap();
    reply
}

fn exchange(socket: &Path, request: &[u8]) -> String {
    let mut stream = UnixStream::connect(socket).unwrap();
    // The node may refuse before it has read everything.
    _ = stream.write_all(request);
    reply_on(&stream)
}

fn request(version: &str, json: &str) -> Vec<u8> {
    format!("{{\"version\":\"{version}\",\"request\":{json}}}\n").into()
}

#[test]
fn the_socket_is_private_whatever_the_umask_and_goes_with_the_node() {
    let (site, game) = (Site::new(), game("", ""));
    let mut shell = Command::new("sh");
    let node =
        Process::spawn(site.enter(&mut shell).args(["-c", "umask 0; exec \"$0\"", BINARY]).current_dir(game.path()));
    node.await_output(READY);
    let socket = site.socket_of(&node);
    assert_eq!((mode(&site.sockets()), mode(&socket)), (0o700, 0o600));
    node.stop();
    assert!(!socket.exists());
    site.run(&game, &["top"]).expect(1, &["no node of this user is running", site.sockets().to_str().unwrap()]);
}

#[test]
fn a_killed_nodes_socket_is_ignored_and_then_swept_and_nothing_else_is() {
    let (site, game) = (Site::new(), game("", ""));
    let (living, killed) = (site.start(&game), site.start(&game));
    let (stale, not_a_socket) = (site.socket_of(&killed), site.sockets().join("99999999.sock"));
    fs::write(&not_a_socket, "mine").unwrap();
    drop(killed);
    assert!(stale.exists());
    site.run(&game, &["top"]).expect(0, &[&pid_line(&living)]);
    let _next = site.start(&game);
    assert!(!stale.exists());
    assert!(site.socket_of(&living).exists() && not_a_socket.exists());
}

#[test]
fn a_tool_picks_the_node_of_its_folder_or_the_only_one_or_lists_them() {
    let (site, first_game, second_game, elsewhere) = (Site::new(), game("", ""), game("", ""), Folder::new());
    let first = site.start(&first_game);
    site.run(&elsewhere, &["top"]).expect(0, &[&pid_line(&first)]);
    let second = site.start(&second_game);
    site.run(&first_game, &["top"]).expect(0, &[&pid_line(&first)]);
    site.run(&second_game, &["top"]).expect(0, &[&pid_line(&second)]);

    let choice = |node: &Process, game: &Folder| {
        format!("--node {}  in {}", node.id(), game.path().canonicalize().unwrap().display())
    };
    let (one, two) = (choice(&first, &first_game), choice(&second, &second_game));
    site.run(&elsewhere, &["top"]).expect(1, &["no node was started in this folder", &one, &two]);
    let twin = site.start(&first_game);
    site.run(&first_game, &["top"]).expect(1, &["several nodes", &one, &choice(&twin, &first_game)]);

    for name in [&second.id().to_string(), site.socket_of(&second).to_str().unwrap()] {
        site.run(&first_game, &["top", "--node", name]).expect(0, &[&pid_line(&second)]);
    }
    site.run(&first_game, &["top", "--node", "99999999"]).expect(1, &["no node has pid 99999999"]);
    site.run(&first_game, &["top", "--node", "absent"]).expect(1, &["cannot reach a node at absent"]);
}

#[test]
fn a_node_without_a_runtime_folder_is_found_by_a_tool_with_one() {
    let (site, game) = (Site::new(), game("", ""));
    let node = Process::spawn(site.enter(&mut game.command()).env_remove("XDG_RUNTIME_DIR"));
    node.await_output(READY);
    assert_eq!((mode(&fallback(&site)), site.sockets().exists()), (0o700, false));
    site.run(&game, &["top"]).expect(0, &[&pid_line(&node)]);
}

#[test]
fn unsafe_folders_are_not_used_and_the_node_runs_without() {
    let (site, game, linked) = (Site::new(), game("", ""), Folder::new());
    fs::set_permissions(linked.path(), Permissions::from_mode(0o700)).unwrap();
    symlink(linked.path(), site.sockets()).unwrap();
    fs::create_dir(fallback(&site)).unwrap();
    fs::set_permissions(fallback(&site), Permissions::from_mode(0o777)).unwrap();
    let node = site.start(&game);
    node.await_output("no control socket.*is a symbolic link.*has mode 777, not 700");
    assert_eq!(fs::read_dir(linked.path()).unwrap().count() + fs::read_dir(fallback(&site)).unwrap().count(), 0);

    let planted = fallback(&site).join("1.sock");
    let _impostor = site.start(&self::game(&format!("control_socket = {planted:?}"), ""));
    site.run(&game, &["top"]).expect(1, &["no node of this user is running", "has mode 777"]);
}

#[test]
fn the_config_can_move_the_socket_or_turn_it_off() {
    let (site, moved) = (Site::new(), game("control_socket = 'node.sock'", ""));
    let socket = moved.path().join("node.sock");
    drop(site.start(&moved));
    let node = site.start(&moved);
    assert_eq!(mode(&socket), 0o600);
    site.run(&moved, &[]).expect(1, &["control_socket: another process listens on node.sock"]);
    site.run(&moved, &["top", "--node", "node.sock"]).expect(0, &[&pid_line(&node)]);
    node.stop();
    assert!(!socket.exists());

    let _off = site.start(&game("control_socket = false", ""));
    assert!(!site.sockets().exists() && !fallback(&site).exists());

    let clumsy = game("control_socket = 'config.lua'", "");
    site.run(&clumsy, &[]).expect(1, &["config.lua exists and is not a socket"]);
    assert!(clumsy.path().join("config.lua").is_file());
    site.run(&game("control_socket = 'absent/a'", ""), &[]).expect(1, &["cannot listen on absent/a"]);
    site.run(&game("control_socket = ('a'):rep(108)", ""), &[]).expect(1, &["config.lua:2", "1 to 107 bytes"]);
}

#[test]
fn a_daemon_is_reached_under_its_own_pid() {
    let (site, game) = (Site::new(), game("daemon = 'node.pid'", ""));
    site.run(&game, &[]).expect(0, &[]);
    let pid = fs::read_to_string(game.path().join("node.pid")).unwrap().trim().to_owned();
    let top = site.run(&game, &["top", "--node", &pid]);
    send_signal(pid.parse().unwrap(), libc::SIGTERM);
    top.expect(0, &[&format!("Node {pid},")]);
    await_true("the socket is removed", || fs::read_dir(site.sockets()).unwrap().next().is_none());
}

#[test]
fn bad_requests_are_refused_with_the_reason() {
    let (site, game) = (Site::new(), game("", ""));
    let node = site.start(&game);
    let socket = site.socket_of(&node);
    let silent = UnixStream::connect(&socket).unwrap();
    for (line, reason) in [
        (b"help\n".to_vec(), "the request is malformed"),
        (b"\xff\0\n".to_vec(), "the request is malformed"),
        (request(VERSION, "\"Dance\""), "there is no request `Dance`"),
        (request(VERSION, r#"{"Inspect":{"address":-1}}"#), "expected u32"),
        (request(VERSION, r#"{"Inspect":{"address":0}}"#), "The service has ended"),
        (request(VERSION, &"[".repeat(100_000)), "recursion limit"),
        (request("0.0.0", "\"Identify\""), "this command is 0.0.0"),
        (vec![b' '; 2 << 20], "over 1 MiB"),
    ] {
        let reply = exchange(&socket, &line);
        assert!(reply.starts_with("{\"Err\"") && reply.contains(reason), "{reason}: {reply}");
    }
    assert!(reply_on(&silent).contains("did not come within 5 s"));
    site.run(&game, &["top"]).expect(0, &[&pid_line(&node)]);
}

#[test]
fn clients_past_the_limit_are_refused_until_others_leave() {
    let (site, game) = (Site::new(), game("", ""));
    let node = site.start(&game);
    let (socket, identify) = (site.socket_of(&node), request(VERSION, "\"Identify\""));
    let crowd: Vec<_> = (0..16).map(|_| UnixStream::connect(&socket).unwrap()).collect();
    assert!(exchange(&socket, &identify).contains("already serving 16 tools"));
    drop(crowd);
    await_true("it serves again", || exchange(&socket, &identify).starts_with("{\"Ok\""));
}
