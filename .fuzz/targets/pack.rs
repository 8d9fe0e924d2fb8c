#![no_main]

use skyloom_module::Value;

// The Lua host reads the same tokens; `crates/lua/tests/unpack.rs` holds it to the same results.
libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    // Unpacking allows deeper tables than packing does.
    let Ok(Ok(packed)) = Value::unpack(data).map(|values| Value::pack(&values)) else { return };
    assert!(packed.len() <= 2 * data.len());
    assert_eq!(Value::pack(&Value::unpack(&packed).unwrap()).unwrap(), packed);
});
