use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::fuzzing::{SAMPLE, check_compiled_schema, check_data, check_schema_text};
use super::wire::{NumberWriter, StructWriter, write_block};
use super::{compiled, resolve};

fn compiled_sample() -> Vec<u8> {
    let mut bytes = Vec::new();
    compiled::write(&resolve::schema_from_text(SAMPLE.as_bytes()).unwrap(), &mut bytes);
    bytes
}

/// An `All` of the sample schema.
fn message(numbers: &[i64], inner: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut writer = StructWriter::new(&mut bytes, 12);
    writer.integer(0, numbers.first().copied().unwrap_or(0));
    writer.bytes(2, b"text");
    writer.block(6, |out| {
        let mut array = NumberWriter::new(out, false);
        numbers.iter().for_each(|&number| array.write(out, number));
    });
    writer.bytes(7, &[1, 0, 2]);
    writer.block(12, |out| write_block(out, |out| out.extend(inner)));
    writer.finish();
    bytes
}

/// Random bytes seldom get past the first length, so most inputs are sound ones with a few bytes changed.
fn damaged(mut bytes: Vec<u8>, changes: Vec<(Index, u8)>) -> Vec<u8> {
    changes.into_iter().for_each(|(place, byte)| *place.get_mut(&mut bytes) = byte);
    bytes
}

fn changes(byte: impl Strategy<Value = u8>) -> impl Strategy<Value = Vec<(Index, u8)>> {
    vec((any::<Index>(), byte), 0..4)
}

fn likely_byte() -> impl Strategy<Value = u8> {
    prop_oneof![0..16u8, any::<u8>()]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..ProptestConfig::default() })]

    #[test]
    fn stretches_of_any_density(stretches in vec((any::<u8>(), prop_oneof![0..12usize, 2030..2060usize]), 0..12)) {
        let stretch = |(index, (byte, size))| vec![if index % 2 == 0 { byte } else { 0 }; size];
        check_data(&stretches.into_iter().enumerate().flat_map(stretch).collect::<Vec<_>>());
    }

    #[test]
    fn any_data(data in vec(likely_byte(), 0..100)) {
        check_data(&data);
    }

    #[test]
    fn damaged_messages(numbers in vec((any::<i64>(), 0..64), 0..6), changes in changes(likely_byte())) {
        let numbers: Vec<_> = numbers.into_iter().map(|(number, shift)| number >> shift).collect();
        check_data(&damaged(message(&numbers, &message(&numbers, &[0, 0])), changes));
    }

    #[test]
    fn damaged_texts(changes in changes(select(&b" \r\n.*(){}:#019Ak\xff"[..]))) {
        check_schema_text(&damaged(SAMPLE.into(), changes));
    }

    #[test]
    fn damaged_compiled_schemas(changes in changes(likely_byte())) {
        check_compiled_schema(&damaged(compiled_sample(), changes));
    }
}

#[test]
fn a_mistake_is_on_the_same_line_with_each_kind_of_line_end() {
    for text in [&b"#\n#\n!"[..], b"#\r#\r!", b"#\r\n#\r\n!"] {
        assert_eq!(resolve::schema_from_text(text).err().map(|mistake| mistake.line), Some(3));
        check_schema_text(text);
    }
}
