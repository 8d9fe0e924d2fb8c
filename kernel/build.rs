//! Compiles the one function of the C ABI that Rust cannot define.

fn main() {
    println!("cargo:rerun-if-changed=src/native/variadic.c");
    // Only loaded modules call it, so the linker must be told to keep it.
    cc::Build::new().file("src/native/variadic.c").link_lib_modifier("+whole-archive").compile("skyloom_variadic");
}
