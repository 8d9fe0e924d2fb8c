//! Which files of a game's Skynet trees are Skynet's, and which of them the node will not use.

use skyloom_lua::Location;

use super::report::Report;
use super::search::is_stock_service;
use super::{Game, as_path, shown};
use crate::{builtin, patterns};

/// Those of Skynet's services that only its own modules launch, so that Skyloom need not have a file for each.
const INNER_SERVICES: [&str; 8] =
    ["cmaster", "cmemory", "cslave", "dbg", "debug_agent", "multicastd", "sharedatad", "snaxd"];

/// Whether a file, named as in the report, lies in one of these folders of a tree.
pub fn holds(game: &Game, file: &str, folders: &[&str]) -> bool {
    let is_in = |tree: &[u8], folder: &str| file.starts_with(&(shown(&[tree, folder.as_bytes()].concat()) + "/"));
    game.config.files.trees().iter().any(|tree| folders.iter().any(|folder| is_in(tree, folder)))
}

/// Whether a service that the game does not name came with Skynet, and is only on the path by the way.
pub fn is_skynets_service(game: &Game, file: &str, name: &[u8]) -> bool {
    let is_inner = INNER_SERVICES.iter().any(|inner| inner.as_bytes() == name);
    holds(game, file, if is_inner { &["service"] } else { &["examples", "test"] })
}

pub fn describe(game: &Game, report: &mut Report) {
    let files = &game.config.files;
    let mut trees = files.trees();
    trees.sort();
    for tree in trees {
        let (mut replaced, mut preferred) = (Vec::new(), Vec::new());
        for folder in ["cservice/", "luaclib/", "lualib/", "service/"] {
            for file in patterns::files_under(&[&tree, folder.as_bytes()].concat()).unwrap_or_default() {
                let name = [folder.as_bytes(), &file].concat();
                let path = [&tree[..], &name].concat();
                if files.locate(&path) != Location::Disk || folder == "cservice/" && is_stock_service(&path) {
                    replaced.push(shown(&name));
                } else if builtin::text(&name).is_some() {
                    preferred.push(shown(&name));
                }
            }
        }
        let tree = as_path(if tree.is_empty() { b"./" } else { &tree }).display();
        if replaced.is_empty() {
            report
                .note(format!("{tree} is taken for a Skynet tree, and Skyloom's own files stand in for it"), replaced);
        } else {
            let advice = "Name any Lua file that you have edited in prefer_disk";
            report.note(format!("{tree} is a Skynet tree, and Skyloom's own files replace these. {advice}:"), replaced);
        }
        if !preferred.is_empty() {
            report.note(format!("these files of {tree} are used in place of Skyloom's own:"), preferred);
        }
    }
}
