#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| skyloom_lualib::cluster::fuzzing::check_cluster_frames(data));
