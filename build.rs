//! Embeds the Lua library and what `skyloom new` writes, and has the executable export what loaded libraries import.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// Modules link against nothing. The allocator's names are here because it replaces libc's for the whole process.
const EXPORTS: &str = "{ lua_*; luaL_*; luaopen_*; skynet_*; socket_info_release;
    malloc; calloc; realloc; free; strdup; strndup; posix_memalign; aligned_alloc; memalign; malloc_usable_size; };";

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    embed(&["lualib", "service"], &["lua"], &out.join("builtin_files.rs"));
    // `templates/sdk/rust` links to the SDK's sources. `cargo package` copies what a link leads to.
    embed(&["templates", "types"], &["lua", "rs", "h", "md", "in", "tail"], &out.join("template_files.rs"));

    let exports = out.join("exports.list");
    fs::write(&exports, EXPORTS).expect("write the list of exports");
    println!("cargo:rustc-link-arg-bins=-Wl,--dynamic-list={}", exports.display());

    // The tests compile Lua C modules against these headers.
    let headers = env::var("DEP_SKYLOOM_LUA_INCLUDE").expect("skyloom-lua names its headers");
    println!("cargo:rustc-env=SKYLOOM_LUA_HEADERS={headers}");
}

/// Writes a Rust list of paths and contents. The extensions keep out what an editor leaves beside a file.
fn embed(folders: &[&str], extensions: &[&str], to: &Path) {
    let mut list = String::new();
    for folder in folders {
        println!("cargo:rerun-if-changed={folder}");
        list_files(Path::new(folder), extensions, &mut list);
    }
    fs::write(to, format!("&[\n{list}]")).expect("write the list of files");
}

fn list_files(folder: &Path, extensions: &[&str], list: &mut String) {
    let mut paths: Vec<_> = fs::read_dir(folder).expect("list a folder").map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    for path in paths {
        if path.is_dir() {
            list_files(&path, extensions, list);
        } else if path.extension().is_some_and(|extension| extensions.iter().any(|wanted| extension == *wanted)) {
            writeln!(list, r#"({path:?}, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", {path:?}))),"#).unwrap();
        }
    }
}
