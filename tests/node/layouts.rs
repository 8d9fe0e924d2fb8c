//! Which file a path means, when a config points into a Skynet checkout.

use std::fs;

use crate::process::Detached;
use crate::service;
use crate::support::{Folder, Process, await_true, send_signal};

const CONFIG: &str = "luaservice = 'game/?.lua;skynet//service/?.lua;late/?.lua' lualoader = './skynet/lualib/loader.lua' \
                      lua_path = 'game/?.lua;./skynet/lualib/?.lua;late/?.lua' lua_cpath = 'skynet/luaclib/?.so' ";
const POISON: &str = "error 'this file must not be run'";

fn game(config: &str, body: &str) -> Folder {
    let queue = service(&format!("require 'skynet.queue'()(print, 'queue works') {body}"));
    // It comes after the tree on the path, so the stock name never reaches it.
    Folder::new()
        .with("config.lua", format!("{CONFIG}{config}"))
        .with("game/main.lua", queue)
        .with("late/launcher.lua", POISON)
}

/// Adds a Skynet checkout in which every file fails if it is used.
pub fn with_tree_at(root: &str, game: Folder) -> Folder {
    let files = "lualib/loader.lua lualib/skynet.lua lualib/skynet/queue.lua lualib/skynet/socketchannel.lua \
        lualib/http/url.lua lualib/md5.lua lualib/compat10/socket.lua service/bootstrap.lua service/launcher.lua \
        luaclib/bson.so luaclib/client.so luaclib/lpeg.so luaclib/ltls.so luaclib/md5.so luaclib/skynet.so \
        luaclib/sproto.so cservice/gate.so cservice/logger.so cservice/snlua.so";
    files.split(' ').fold(game, |game, file| game.with(&format!("{root}/{file}"), POISON))
}

fn with_full_tree(game: Folder) -> Folder {
    with_tree_at("skynet", game)
}

/// The game starts and prints `texts`, and `skyloom check` finds no error in it.
#[track_caller]
fn expect_to_work(game: &Folder, texts: &[&str]) {
    game.run().expect(0, texts);
    game.run_with(&["check"]).expect(0, &["0 errors"]);
}

#[test]
fn a_full_tree_keeps_only_the_files_that_are_not_stock() {
    let body = "require 'client.crypt' print(require 'extra') print((select(2, pcall(require, 'skynet.absent')):match 'not found'))";
    let ended = with_full_tree(game("", body)).with("skynet/lualib/extra.lua", "return 'from the tree'").run();
    ended.expect(0, &["queue works", "from the tree", "not found"]);
    assert_eq!(ended.output.matches("is a Skynet tree").count(), 1, "{}", ended.output);
}

#[test]
fn an_empty_or_missing_tree_works() {
    let missing = game("", "");
    expect_to_work(&missing, &["queue works"]);
    fs::create_dir(missing.path().join("skynet")).unwrap();
    expect_to_work(&missing, &["queue works"]);
}

#[test]
fn a_games_own_file_with_a_stock_name_wins() {
    let own = "return function() return function() print 'my own queue' end end";
    with_full_tree(game("", "")).with("game/skynet/queue.lua", own).run().expect(0, &["my own queue"]);
    let beside = Folder::new().with("config.lua", "").with("lualib/skynet/queue.lua", own);
    beside.with("service/main.lua", service("require 'skynet.queue'()()")).run().expect(0, &["my own queue"]);
    let patched = with_full_tree(game("prefer_disk = 'lualib/skynet/queue.lua'", ""));
    patched.with("skynet/lualib/skynet/queue.lua", own).run().expect(0, &["my own queue"]);
}

#[test]
fn a_custom_loader_finds_stock_services_with_loadfile() {
    let loader = "local name = (...):match '%S+'
        package.path = ''
        for pattern in LUA_SERVICE:gmatch '[^;]+' do
          local chunk = loadfile((pattern:gsub('?', name)))
          if chunk then print('custom ' .. name) return chunk() end
        end";
    game("lualoader = 'loader.lua'", "")
        .with("loader.lua", loader)
        .run()
        .expect(0, &["custom launcher", "queue works"]);
}

#[test]
fn a_service_with_a_folder_finds_its_modules_there() {
    let game =
        Folder::new().with("config.lua", "luaservice = 'broken/?.lua;apps/?/init.lua' start = 'shop/front one two'");
    let main = format!("print(SERVICE_NAME, SERVICE_PATH, require 'stock', LUA_SERVICE, ...) {}", service(""));
    let game = game.with("broken/shop/front.lua", "((").with("apps/shop/front/init.lua", main);
    game.with("apps/shop/front/stock.lua", "return 'stock'")
        .run()
        .expect(0, &["shop/front\tapps/shop/front/\tstock\tnil\tone\ttwo"]);
}

#[test]
fn a_tree_may_be_anywhere() {
    for (root, spelling) in [
        ("game/3rd/skynet", "3rd/skynet/"),
        ("3rd/engine", "../3rd/engine//"),
        ("game/src/gg/skynet", "./src/gg/skynet/"),
        ("skynet", "$ROOT/skynet/"),
    ] {
        let config = format!(
            "local root = '{spelling}' lualoader = root .. 'lualib/loader.lua' lua_path = root .. 'lualib/?.lua;' \
             luaservice = root .. 'service/?.lua;;?.lua' lua_cpath = root .. 'luaclib/?.so' \
             cpath = root .. 'cservice/?.so'"
        );
        let main = service("require 'lpeg' require 'skynet.queue'()(print, 'queue works')");
        let bare = || Folder::new().with("game/etc/node", &config).with("game/main.lua", &main);
        for game in [bare(), with_tree_at(root, bare())] {
            let run = |arguments: &[&str]| {
                let mut command = game.command();
                command.current_dir(game.path().join("game")).env("ROOT", game.path());
                Process::spawn(command.args(arguments)).wait()
            };
            run(&["etc/node"]).expect(0, &["queue works"]);
            run(&["check", "etc/node"]).expect(0, &["0 errors and 0 warnings"]);
        }
    }
}

#[test]
fn a_game_may_run_from_inside_the_tree() {
    let main = service("require 'lpeg' require 'skynet.queue'()(print, 'queue works')");
    for config in ["", "lualoader = 'lualib/loader.lua' lua_path = 'lualib/?.lua'"] {
        let game = Folder::new().with("config.lua", config).with("service/main.lua", &main);
        expect_to_work(&with_tree_at(".", game), &["queue works", "./ is a Skynet tree"]);
    }
}

#[test]
fn the_order_of_the_path_decides_between_a_stock_name_and_the_games() {
    let body = "print('md5 is a ' .. type(require 'md5'), 'url is a ' .. type(require 'http.url'))";
    for (folder, sort) in [("game", "string"), ("late", "table")] {
        let bare = || {
            let game = game("", body).with(&format!("{folder}/md5.lua"), "return 'own'");
            game.with(&format!("{folder}/http/url.lua"), "return 'own'")
        };
        for game in [bare(), with_full_tree(bare())] {
            expect_to_work(&game, &[&format!("md5 is a {sort}\turl is a {sort}")]);
        }
    }
    let gate = "require 'skynet'.start(function() print 'my own gate' end)";
    let game = with_full_tree(game("", "skynet.newservice 'gate'")).with("skynet/service/gate.lua", POISON);
    expect_to_work(&game.with("game/gate.lua", gate), &["my own gate"]);
}

#[test]
fn prefer_disk_takes_an_edited_service_and_loader() {
    let config = "prefer_disk = [[./service/gate.lua,\n lualib/loader.lua; lualib/md5.lua]]";
    let loader = "EDITED = 'edited loader' return loadfile 'skyloom:lualib/loader.lua'(...)";
    let gate = "require 'skynet'.start(function() print('edited gate', EDITED) end)";
    let game = with_full_tree(game(config, "skynet.newservice 'gate' print(#require 'md5'.sumhexa '')"));
    let game = game.with("skynet/lualib/loader.lua", loader).with("skynet/service/gate.lua", gate);
    fs::remove_file(game.path().join("skynet/lualib/md5.lua")).unwrap();
    expect_to_work(&game, &["edited gate\tedited loader", "\n32\n"]);
}

#[test]
fn a_custom_loader_may_do_all_that_the_stock_one_does() {
    let loader = "local words = {}
        for word in (...):gmatch '%S+' do words[#words + 1] = word end
        SERVICE_NAME, package.path, package.cpath = words[1], LUA_PATH, LUA_CPATH
        local main
        for pattern in LUA_SERVICE:gmatch '[^;]+' do main = main or loadfile((pattern:gsub('?', SERVICE_NAME))) end
        for file in LUA_PRELOAD:gmatch '[^;]+' do dofile(file) end
        require = require 'skynet.require'.require
        main(table.unpack(words, 2))";
    let config = "lualoader = 'game/loader.lua' preload = 'one.lua;two.lua'";
    let bare = || {
        let game = game(config, "print(PRELOADED, require 'slow') skynet.newservice 'gate'");
        let game =
            game.with("game/loader.lua", loader).with("game/slow.lua", "require 'skynet'.sleep(1) return 'slept'");
        game.with("one.lua", "PRELOADED = 'one'").with("two.lua", "PRELOADED = PRELOADED .. ' two'")
    };
    for game in [bare(), with_full_tree(bare())] {
        expect_to_work(&game, &["queue works", "one two\tslept"]);
    }
}

#[test]
fn a_preload_may_rebuild_the_path() {
    for path in ["lib/?.lua", "./skynet//lualib/?.lua;./skynet/lualib/?/init.lua;lib/?.lua"] {
        let bare = || {
            let game = game("preload = 'preload.lua'", "print(require 'rules') require 'lpeg'");
            let preload = format!("package.path = '{path}' package.cpath = './skynet/luaclib/?.so'");
            game.with("preload.lua", preload).with("lib/rules.lua", "return 'the rules'")
        };
        for game in [bare(), with_full_tree(bare())] {
            expect_to_work(&game, &["queue works", "the rules"]);
        }
    }
}

#[test]
fn a_game_may_replace_start_and_error() {
    let preload = "local skynet = require 'skynet'
        local start, log = skynet.start, skynet.error
        function skynet.error(...) log('<' .. SERVICE_NAME .. '>', ...) end
        function skynet.start(f) start(function() skynet.error 'starting' f() skynet.error 'started' end) end";
    let game = with_full_tree(game("preload = 'preload.lua'", "pcall(skynet.newservice, 'broken')"));
    let game = game.with("preload.lua", preload).with("game/broken.lua", service("error 'no luck'"));
    expect_to_work(&game, &["<launcher> started", "<main> starting", "<broken> init service failed", "queue works"]);
}

#[test]
fn a_daemon_keeps_its_working_directory() {
    let main = "local skynet = require 'skynet'
        skynet.start(function() skynet.timeout(5, function() skynet.error(require 'extra') end) end)";
    let game = with_full_tree(game("daemon = './run/pid' logger = 'run/log'", "")).with("game/main.lua", main);
    let game = game.with("run/log", "").with("skynet/lualib/extra.lua", "return 'found later'");
    let pid_file = game.path().join("run/pid");
    let daemon = Detached(&pid_file);
    expect_to_work(&game, &[]);
    let is_logged = || fs::read_to_string(game.path().join("run/log")).unwrap().contains("found later");
    await_true("the module is found", is_logged);
    send_signal(daemon.pid().unwrap(), libc::SIGTERM);
    await_true("the pid file is removed", || !pid_file.exists());
}

#[test]
fn skynets_own_libraries_are_never_loaded() {
    let body = "for name in ('bson client lpeg ltls md5 skynet sproto'):gmatch '%S+' do
          assert(not package.searchpath(name, package.cpath), name)
          local _, problem = package.loadlib(package.cpath:gsub('?', name), '*')
          assert(problem:find 'one of Skynet.s own libraries', problem)
        end
        assert(package.searchpath('cjson', package.cpath))
        print('lpeg gives', require 'lpeg'.P 'ab':match 'abc')
        assert(skynet.launch('logger'))";
    let in_tree = with_full_tree(game("cpath = 'skynet/cservice/?.so'", body)).with("skynet/luaclib/cjson.so", "");
    in_tree.run().expect(0, &["lpeg gives\t3"]);

    // Skynet's makefile can put them anywhere.
    let names = "bson cjson client logger lpeg ltls md5 skynet snlua sproto".split(' ');
    let moved = game("lua_path = '' lua_cpath = 'build/?.so' cpath = lua_cpath", body);
    names.fold(moved, |game, name| game.with(&format!("build/{name}.so"), "")).run().expect(0, &["lpeg gives\t3"]);
}

#[test]
fn each_old_name_gives_the_module_that_has_it_now() {
    let body = "local function check(prefix, names)
          for old in names:gmatch '%S+' do
            package.loaded[prefix .. old] = {}
            assert(require(old) == package.loaded[prefix .. old], old)
          end
        end
        assert(require 'socket' == require 'skynet.socket' and require 'netpack' == require 'skynet.netpack')
        assert(require 'clientsocket' == require 'client.socket')
        check('skynet.', [[socketdriver socketchannel cluster crypt datacenter dns memory multicast mqueue profile
          sharedata sharemap snax stm]])
        check('skynet.db.', 'redis mysql mongo')
        print 'all the same'";
    for config in ["", "lua_path = 'skynet/lualib/compat10/?.lua;' .. lua_path"] {
        game(config, body).run().expect(0, &["all the same"]);
        with_full_tree(game(config, body)).run().expect(0, &["all the same"]);
    }
}

#[test]
fn an_old_name_loses_to_a_real_file() {
    let body = "print('socket is a ' .. type(require 'socket'))";
    for file in ["game/socket.lua", "skynet/lualib/socket.lua", "late/socket.lua"] {
        expect_to_work(&with_full_tree(game("", body)).with(file, "return 'LuaSocket'"), &["socket is a string"]);
    }
    // Unless the config puts Skynet's aliases first.
    let game = game("lua_path = 'skynet/lualib/compat10/?.lua;late/?.lua'", body).with("late/socket.lua", POISON);
    expect_to_work(&game, &["socket is a table"]);
}

#[test]
fn a_tree_from_before_2017_has_its_stock_files_under_the_old_names() {
    let body = "print(require 'socket' == require 'skynet.socket', require 'netpack' == require 'skynet.netpack')";
    let files = "lualib/loader.lua lualib/skynet.lua lualib/socket.lua lualib/socketchannel.lua luaclib/netpack.so";
    let old = |game| files.split(' ').fold(game, |game: Folder, file| game.with(&format!("skynet/{file}"), POISON));
    expect_to_work(&old(game("", body)), &["true\ttrue"]);
    let edited = old(game("prefer_disk = 'lualib/socket.lua'", body)).with("skynet/lualib/socket.lua", "return {}");
    expect_to_work(&edited, &["false\ttrue"]);
}
