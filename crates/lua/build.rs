//! Compiles Lua 5.4 from the `lua-src` crate, with the edits and the additions in `vm/`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// The argument with which this program runs itself.
const PROBE: &str = "--probe";

fn main() {
    println!("cargo:rerun-if-changed=vm");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    if env::args().any(|argument| argument == PROBE) {
        lua_src::Build::new().out_dir(out.join("probe")).build(lua_src::Lua54);
        return;
    }
    let work = out.join("lua");
    _ = fs::remove_dir_all(&work);
    fs::create_dir_all(&work).expect("create the work folder");
    for file in files_in(&stock_sources(&out)).into_iter().chain(files_in(Path::new("vm"))) {
        // Not `fs::copy`, which would keep a read-only registry's permissions.
        fs::write(work.join(file.file_name().unwrap()), fs::read(&file).expect("read a source"))
            .expect("copy a source");
    }
    apply(&fs::read_to_string("vm/lua.edits").expect("read the edits"), &work);

    let mut build = cc::Build::new();
    build.define("LUA_USE_LINUX", None).define("LUA_COMPAT_5_3", None).opt_level(2).warnings(false);
    build.flag_if_supported("-fno-semantic-interposition").flag_if_supported("-fno-crossjumping");
    build.force_frame_pointer(false);
    if env::var("PROFILE").as_deref() == Ok("debug") {
        build.define("LUA_USE_APICHECK", None).define("SKY_SEAL", None);
    }
    // C modules may call any function of the API, so none may be dropped as unused.
    build.link_lib_modifier("+whole-archive");
    let unit = fs::read_to_string("vm/unit.c").expect("read the unit");
    let stands_alone = |file: &PathBuf| !unit.contains(&format!("#include {:?}", file.file_name().unwrap()));
    build.files(files_in(&work).into_iter().filter(|file| file.extension() == Some("c".as_ref())).filter(stands_alone));
    build.compile("skyloom_lua");
    println!("cargo:include={}", work.display());
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut files: Vec<_> = fs::read_dir(folder).expect("list a folder").map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files
}

/// `lua-src` does not say where its sources are. So it is run with `-MM`, under which the compiler writes a make rule
/// that names them in place of each object file.
fn stock_sources(out: &Path) -> PathBuf {
    // The most specific of the variables that `cc` reads.
    let variable = format!("CFLAGS_{}", env::var("TARGET").expect("cargo sets TARGET"));
    let flags = env::var(&variable).unwrap_or_default() + " -MM";
    let probe = Command::new(env::current_exe().expect("find this program")).arg(PROBE).env(variable, flags).status();
    assert!(probe.is_ok_and(|status| status.success()), "lua-src could not run the C compiler");
    let object = files_in(&out.join("probe/lib")).into_iter().find(|file| file.to_string_lossy().ends_with("lvm.o"));
    let rule = fs::read_to_string(object.expect("lua-src compiles lvm.c")).expect("the compiler writes a make rule");
    let (_, prerequisites) = rule.split_once(':').expect("a rule has a target");
    let (folder, _) = prerequisites.split_once("/lvm.c").expect("the rule names its source");
    folder.trim_start_matches([' ', '\\', '\n']).replace("\\ ", " ").replace("\\#", "#").replace("$$", "$").into()
}

/// Each edit is a line `@@ FILE`, the text to find, a line `==`, and the text to put in its place. The text must occur
/// exactly once. Lines that start with `//` are comments.
fn apply(edits: &str, folder: &Path) {
    let lines: Vec<_> = edits.lines().filter(|line| !line.is_empty() && !line.starts_with("//")).collect();
    for edit in format!("\n{}", lines.join("\n")).split("\n@@ ").skip(1) {
        let (file, change) = edit.split_once('\n').expect("an edit names its file");
        let (old, new) = change.split_once("\n==\n").expect("an edit has two parts");
        let source = fs::read_to_string(folder.join(file)).expect("read the file to edit");
        assert_eq!(source.matches(old).count(), 1, "{file} must hold this exactly once:\n{old}");
        fs::write(folder.join(file), source.replace(old, new)).expect("write the edited file");
    }
}
