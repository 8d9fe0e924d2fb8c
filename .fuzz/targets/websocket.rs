#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| skyloom_lualib::websocket::fuzzing::check_frames(data));
