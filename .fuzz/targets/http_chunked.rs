#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| skyloom_lualib::http::fuzzing::check_chunked(data));
