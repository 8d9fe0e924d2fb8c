//! Actors' stop hooks on a signal.

use crate::support::Folder;

const MAIN: &str = "local skynet = require 'skynet'
    local actor = require 'skyloom.actor'
    local role = ...
    local hooks = {
      saver = function() actor.call(skynet.uniqueservice('main', 'store'), 'save', 42) end,
      broken = function() error 'disk full' end,
      stuck = skynet.wait,
    }
    actor.start {
      commands = { save = function(gold) skynet.error('saved', gold) end },
      stop = hooks[role],
      start = not role and function()
        for name in pairs(hooks) do skynet.newservice('main', name) end
        skynet.uniqueservice('main', 'store')
        print 'ready'
      end or nil,
    }";

#[test]
fn sigterm_runs_the_hooks_within_the_time_limit() {
    let game = Folder::new().with("config.lua", "stop_ms = 4000").with("service/main.lua", MAIN);
    let node = game.start();
    node.await_output("ready");
    node.signal(libc::SIGTERM);
    node.wait().expect(0, &["saved 42", "disk full", "has not finished in its share of stop_ms"]);
}
