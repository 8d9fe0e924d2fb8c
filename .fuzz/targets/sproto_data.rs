#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| skyloom_lualib::sproto::fuzzing::check_data(data));
