#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| skyloom_lualib::netpack::fuzzing::check_frames(data));
