#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| skyloom_lualib::dns::fuzzing::check_answer(data));
