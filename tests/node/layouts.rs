//! Which file a path means, when a config points into a Skynet checkout.

use crate::service;
use crate::support::Folder;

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

fn with_full_tree(game: Folder) -> Folder {
    let files = [
        "lualib/loader.lua",
        "lualib/skynet.lua",
        "lualib/skynet/queue.lua",
        "service/launcher.lua",
        "luaclib/skynet.so",
        "luaclib/client.so",
    ];
    files.into_iter().fold(game, |game, file| game.with(&format!("skynet/{file}"), POISON))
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
    missing.run().expect(0, &["queue works"]);
    std::fs::create_dir(missing.path().join("skynet")).unwrap();
    missing.run().expect(0, &["queue works"]);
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
