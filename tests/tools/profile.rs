//! `skyloom profile`, against nodes whose time goes to known places.

use std::fs;

use crate::support::{Ended, Folder, PATIENCE, Process, eventually};

struct Game {
    node: Process,
    folder: Folder,
}

impl Game {
    /// The service `busy`, named `.hard` and `HARD`, has `source` from its line 2 on, and then calls its `work`.
    fn start(source: &str) -> Game {
        let main = "local skynet = require 'skynet'
            skynet.start(function() skynet.send(skynet.newservice 'busy', 'lua') end)";
        let busy = format!(
            "local skynet = require 'skynet.manager'\n{source}
            skynet.start(function()
              skynet.register '.hard' skynet.register 'HARD'
              skynet.dispatch('lua', function() print('working as ' .. skynet.address(skynet.self())) work() end)
            end)"
        );
        let folder = Folder::new()
            .with("config.lua", "thread = 2 endless_warn_ms = 600000")
            .with("service/main.lua", main)
            .with("service/busy.lua", busy);
        let node = folder.start();
        node.await_output("working as");
        Game { node, folder }
    }

    fn spawn(&self, arguments: &[&str]) -> Process {
        let node = self.node.id().to_string();
        Process::spawn(self.folder.command().args(["profile", "--node", &node]).args(arguments))
    }

    fn run(&self, arguments: &[&str]) -> Ended {
        self.spawn(arguments).wait()
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.folder.path().join(name)).unwrap()
    }

    /// Profiles until it has 300 samples, however busy the machine is.
    fn stacks(&self, service: &[&str]) -> Stacks {
        let mut stacks = Stacks(Vec::new());
        while stacks.count(|_| true) < 300 {
            self.run(&[service, &["--seconds", "0.5", "--output", "out.folded"]].concat()).expect(0, &[]);
            let parse = |line: &str| line.rsplit_once(' ').map(|(stack, count)| (stack.into(), count.parse().unwrap()));
            stacks.0.extend(self.read("out.folded").lines().map(|line| parse(line).unwrap()));
        }
        stacks
    }

    /// Waits until that many tools are being served.
    fn await_clients(&self, count: usize) {
        let clients = || {
            let threads = fs::read_dir(format!("/proc/{}/task", self.node.id())).unwrap();
            let names = threads.filter_map(|thread| fs::read_to_string(thread.ok()?.path().join("comm")).ok());
            names.filter(|name| name == "control-client\n").count()
        };
        assert!(eventually(PATIENCE, || (clients() == count).then_some(())).is_some(), "{} clients", clients());
    }
}

#[derive(Debug)]
struct Stacks(Vec<(String, u64)>);

impl Stacks {
    fn count(&self, is_wanted: impl Fn(&str) -> bool) -> u64 {
        self.0.iter().filter(|(stack, _)| is_wanted(stack)).map(|(_, count)| count).sum()
    }

    /// Asserts that most samples have stacks that match.
    #[track_caller]
    fn are_mostly(&self, pattern: &str) {
        let regex = regex::Regex::new(pattern).unwrap();
        assert!(2 * self.count(|stack| regex.is_match(stack)) > self.count(|_| true), "not /{pattern}/: {self:#?}");
    }
}

const SPIN: &str = "local function spin() while true do end end
    local commands = {}
    function commands.play() spin() end
    local function work() local f = commands.play f() end";

#[test]
fn a_stuck_service_shows_its_loop_under_the_names_in_its_source() {
    Game::start(SPIN).stacks(&[]).are_mostly(
        r"^busy;function \(service/busy.lua:8\);work \(service/busy.lua:5\);commands.play \(service/busy.lua:4\);spin \(service/busy.lua:2\)$",
    );
}

#[test]
fn the_hotter_function_gets_more_samples() {
    let game = Game::start(
        "local function hot(n) while n > 0 do n = n - 1 end end
        local function mild(n) while n > 0 do n = n - 1 end end
        local function work() while true do hot(4000) mild(1000) end end",
    );
    let stacks = game.stacks(&["busy"]);
    stacks.are_mostly(r";hot \([^;]*$");
    assert!(stacks.count(|stack| stack.contains(";mild ")) > 0, "{stacks:#?}");
}

#[test]
fn time_in_a_native_function_is_not_given_to_what_runs_next() {
    let game = Game::start(
        "local text = ('x'):rep(1 << 20)
        local function shout() local loud = text:upper() return loud end
        local function innocent() end
        local function work() while true do shout() innocent() end end",
    );
    let stacks = game.stacks(&["busy"]);
    stacks.are_mostly(r";shout \([^;]*;upper \(native\)$");
    assert_eq!(stacks.count(|stack| stack.contains("innocent")), 0, "{stacks:#?}");
}

#[test]
fn time_in_lua_is_not_given_to_the_native_function_that_follows() {
    let game = Game::start(
        "local text = ('x'):rep(1 << 20)
        local function double() local kind = type(text .. text) return kind end
        local function work() while true do double() end end",
    );
    game.stacks(&["busy"]).are_mostly(r";double \([^;]*$");
}

#[test]
fn a_function_with_no_jump_or_call_keeps_its_time() {
    for result in ["", "1", "1, 2"] {
        let game = Game::start(&format!(
            "local text = ('x'):rep(1 << 20)
            local function double() local twice = text .. text return {result} end
            local function work() while true do ('abc'):gsub('.', double) end end"
        ));
        game.stacks(&["busy"]).are_mostly(r";gsub \(native\);double \([^;]*$");
    }
}

#[test]
fn a_native_function_under_pcall_has_its_name() {
    let game = Game::start(
        "local list = {} for index = 1, 100000 do list[index] = index end
        local function work() while true do pcall(skynet.packstring, list) end end",
    );
    game.stacks(&["busy"]).are_mostly(r";pcall \(native\);packstring \(native\)$");
}

#[test]
fn nested_coroutines_are_one_stack() {
    let game = Game::start(
        "local function inner() while true do end end
        local function third() require 'skynet.coroutine'.wrap(inner)() end
        local function second() coroutine.wrap(third)(coroutine.running()) end
        local function work() coroutine.resume(coroutine.create(second)) end",
    );
    game.stacks(&["busy"])
        .are_mostly(r"^busy;.*;work .*;second .*;third .*;nested.resume \(skyloom:lualib/.*;inner [^;]*$");
}

#[test]
fn a_deep_stack_keeps_its_innermost_calls() {
    let game = Game::start(
        "local function dive(n) if n > 0 then dive(n - 1) end while true do end end
        local function work() dive(100000) end",
    );
    game.stacks(&["busy"]).are_mostly(r"^busy;\[outer calls\](;dive \(service/busy.lua:2\)){100}$");
}

#[test]
fn native_code_that_never_returns_is_counted() {
    let game = Game::start("os.execute 'mkfifo pipe' local function work() io.open 'pipe' end");
    game.stacks(&["busy"]).are_mostly(r"^busy;\[native code\]$");
}

#[test]
fn a_native_service_is_counted() {
    let game = Game::start(
        "local function work()
          local logger, line = skynet.launch('logger', '/dev/null'), ('x'):rep(1 << 16)
          skynet.register_protocol { name = 'text', id = skynet.PTYPE_TEXT, pack = tostring }
          while true do for _ = 1, 200 do skynet.send(logger, 'text', line) end skynet.sleep(1) end
        end",
    );
    let seen = eventually(PATIENCE, || {
        game.run(&["logger", "--seconds", "0.5", "--output", "a.folded"]).status.success().then_some(())
    });
    assert!(seen.is_some());
    assert!(game.read("a.folded").starts_with("logger;[native code] "));
}

#[test]
fn the_shortest_messages_lose_no_samples() {
    let game = Game::start("local function work() while true do skynet.yield() end end");
    let ended = game.run(&["--seconds", "1", "--output", "out.folded"]);
    let share =
        regex::Regex::new(r"([\d.]+)% of the workers' time").unwrap().captures(&ended.output).unwrap()[1].to_owned();
    // It never leaves its worker, which is one of two.
    assert!(share.parse::<f64>().unwrap() > 45.0, "{}", ended.output);
    game.stacks(&[]).are_mostly("^busy;");
}

#[test]
fn a_service_is_chosen_by_script_label_name_or_address() {
    let game = Game::start(SPIN);
    let address = game.node.await_output(r"working as (:\w+)\n");
    for service in ["busy", "snlua busy", ".hard", "hard", "HARD", &address] {
        game.run(&[service, "--seconds", "0.05"]).expect(0, &["  in busy\n", "Wrote profile.svg"]);
    }
    let written = game.read("profile.svg");
    game.run(&["cdummy", "--seconds", "0.05"]).expect(1, &["no worker was seen running cdummy"]);
    for service in ["nobody", ".nobody", ":ffff", ":xyz"] {
        game.run(&[service]).expect(1, &[&format!("no service has the script, name or address '{service}'")]);
    }
    for seconds in ["0", "nan", "3601", "soon"] {
        game.run(&["--seconds", seconds]).expect(1, &["a number above 0, and at most 3600"]);
    }
    game.run(&["--seconds", "3600", "--output", "missing/a.svg"]).expect(1, &["cannot write missing/a.svg"]);
    game.run(&["--seconds", "3600", "--output", "service"]).expect(1, &["cannot write service"]);
    assert_eq!(game.read("profile.svg"), written);
}

#[test]
fn names_stay_text_in_the_graph_and_on_the_terminal() {
    let game = Game::start(
        r#"local work = load("local function f() while true do end end f()", "=<script>&;\n\27[2J\255\u{ffff}")"#,
    );
    let name = "f (&lt;script&gt;&amp;,\\n\\u{1b}[2J\u{fffd}\u{fffd}:1)";
    let ended = eventually(PATIENCE, || {
        Some(game.run(&["--seconds", "0.3"])).filter(|it| it.output.contains("%  f (<script>"))
    });
    assert!(!ended.expect("the function is listed").output.contains('\x1b'));
    let svg = game.read("profile.svg");
    assert!(svg.contains(&format!("<title>{name} (")) && !svg.contains("<script>"), "{svg}");
}

#[test]
fn ctrl_c_ends_it_early_and_still_writes() {
    let game = Game::start(SPIN);
    let profile = game.spawn(&["--seconds", "3600"]);
    profile.await_output("Sampling for 3600 s");
    profile.signal(libc::SIGINT);
    profile.wait().expect(0, &["Wrote profile.svg"]);
    assert!(game.read("profile.svg").contains("<title>busy ("));
}

#[test]
fn there_is_one_sampler_and_it_stops_when_its_client_goes() {
    let game = Game::start(SPIN);
    let mut profiles = [(); 2].map(|()| game.spawn(&["--seconds", "3600"]));
    let refused = eventually(PATIENCE, || profiles.iter_mut().find_map(|it| it.wait_at_most(Default::default())));
    refused.unwrap().expect(1, &["the node is being profiled already"]);
    game.await_clients(1);
    drop(profiles);
    game.await_clients(0);
    game.run(&["--seconds", "0.05"]).expect(0, &[]);
}

#[test]
fn a_loop_can_be_stopped_while_it_is_sampled() {
    let game = Game::start(
        "local function work()
          while not io.open 'go' do end
          require 'skyloom.private.host'.set_time_limit(50)
          while true do pcall(string.rep, 'x', 1000) end
        end",
    );
    let _profile = game.spawn(&["--seconds", "3600"]);
    game.await_clients(1);
    fs::write(game.folder.path().join("go"), "").unwrap();
    game.node.await_output("was stopped in an endless loop");
}
