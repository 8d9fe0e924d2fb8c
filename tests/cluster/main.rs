//! Clusters of several processes: Skyloom with Skynet, Skyloom with itself, and the example.

#[path = "../support/mod.rs"]
mod support;

use std::env;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::Command;

use support::ports::free_port;
use support::{BINARY, Folder, Process, ROOT, say_skipped};

const SECRET: &str = "cluster_secret = 'the same on both nodes'";

/// A built checkout of Skynet, if `SKYNET` names one or its binary. CI has none, so this may be skipped there too.
fn skynet_checkout(test: &str) -> Option<PathBuf> {
    let Some(path) = env::var_os("SKYNET").filter(|path| !path.is_empty()) else {
        say_skipped(test, "SKYNET=path, a built checkout of Skynet or its binary");
        return None;
    };
    let path = Path::new(&path).canonicalize().expect("SKYNET names nothing");
    Some(if path.is_dir() { path } else { path.parent().unwrap().to_owned() })
}

/// Starts a node that runs `script` of `member.lua`, with Skynet if there is a checkout. It serves on the first port,
/// and calls the second.
fn member(skynet: Option<&Path>, script: &str, [own, other]: [u16; 2], settings: &str) -> (Folder, Process) {
    let mut config = format!(
        "thread = 2 harbor = 0 start = 'member {script}' cluster = 'nodes' {settings}\n\
         luaservice = [[{ROOT}/tests/cluster/?.lua]] lua_path = [[{ROOT}/tests/conformance/lib/?.lua]]\n\
         snax = [[{ROOT}/tests/cluster/snax/?.lua]]\n"
    );
    if let Some(root) = skynet.map(Path::display) {
        config += &format!(
            "luaservice = luaservice .. [[;{root}/service/?.lua]] lua_path = lua_path .. [[;{root}/lualib/?.lua]]\n\
             lualoader = [[{root}/lualib/loader.lua]] lua_cpath = [[{root}/luaclib/?.so]]\n\
             cpath = [[{root}/cservice/?.so]] bootstrap = 'snlua bootstrap'\n"
        );
    }
    let nodes = format!("own = '127.0.0.1:{own}' other = '127.0.0.1:{other}'");
    let folder = Folder::new().with("config.lua", config).with("nodes", nodes);
    let program = skynet.map_or(BINARY.into(), |checkout| checkout.join("skynet"));
    let process = Process::spawn(Command::new(program).current_dir(folder.path()).arg("config.lua"));
    process.await_output("the port is open");
    (folder, process)
}

#[track_caller]
fn expect_outcome(node: &Process, text: &str) {
    let outcome = node.await_output("OUTCOME: (.*)\n");
    assert!(outcome.contains(text), "the outcome lacks {text:?}:\n{}", node.output());
}

fn call_each_other(skynet: Option<&Path>, settings: &str) {
    let (one, two) = (free_port(), free_port());
    let nodes = [member(None, "tour", [one, two], settings), member(skynet, "tour", [two, one], settings)];
    for (_, node) in &nodes {
        expect_outcome(node, "the tour is complete");
    }
}

fn notice_a_frozen_peer(skynet: Option<&Path>) {
    let (one, two) = (free_port(), free_port());
    let (_folder, peer) = member(skynet, "idle", [two, one], "");
    let (_folder, caller) = member(None, "wait", [one, two], "cluster_silence_ms = 1000");
    caller.await_output("a slow call was answered");
    peer.signal(libc::SIGSTOP);
    expect_outcome(&caller, "has been silent for 1000 ms");
}

fn expect_refusal(skynet: Option<&Path>, [callers, callees]: [&str; 2], reason: &str) -> String {
    let (one, two) = (free_port(), free_port());
    let (_folder, _callee) = member(skynet, "idle", [two, one], callees);
    let (_folder, caller) = member(None, "wait", [one, two], callers);
    expect_outcome(&caller, reason);
    caller.output()
}

#[test]
fn skyloom_and_skynet_call_each_other() {
    if let Some(skynet) = skynet_checkout("skyloom_and_skynet_call_each_other") {
        call_each_other(Some(&skynet), "");
    }
}

#[test]
fn a_skynet_node_is_given_up_only_once_it_is_frozen() {
    if let Some(skynet) = skynet_checkout("a_skynet_node_is_given_up_only_once_it_is_frozen") {
        notice_a_frozen_peer(Some(&skynet));
    }
}

#[test]
fn a_node_with_a_secret_refuses_skynet() {
    if let Some(skynet) = skynet_checkout("a_node_with_a_secret_refuses_skynet") {
        expect_refusal(Some(&skynet), [SECRET, ""], "it has no cluster_secret");
    }
}

#[test]
fn nodes_that_share_a_secret_call_each_other() {
    call_each_other(None, SECRET);
}

#[test]
fn a_skyloom_node_is_given_up_only_once_it_is_frozen() {
    notice_a_frozen_peer(None);
}

#[test]
fn nodes_that_disagree_on_the_secret_say_so() {
    expect_refusal(None, [SECRET, "cluster_secret = 'another one altogether'"], "cluster_secret is not this node's");
    expect_refusal(None, [SECRET, ""], "it has no cluster_secret");
    let log = expect_refusal(None, ["", SECRET], "has closed the connection");
    assert!(log.contains("serves only those that know its cluster_secret"), "{log}");
}

#[test]
fn the_town_uses_the_bank() {
    let port = free_port();
    let mut command = Command::new(format!("{ROOT}/examples/cluster/run"));
    let ended = Process::spawn(command.env("SKYLOOM", BINARY).env("BANK_PORT", port.to_string())).wait();
    ended.expect(0, &["red has 42", "blue has 5", "): blue is 3 gold short", "no reply in 200 ms"]);
    TcpListener::bind(("127.0.0.1", port)).expect("the bank has stopped");
}
