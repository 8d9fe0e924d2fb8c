//! Queries for addresses, and their replies, in the format of RFC 1035.

use std::net::IpAddr;

pub const MAX_ADDRESSES: usize = 64;
/// A day, in seconds.
pub const MAX_TTL: u32 = 86_400;
const MAX_NAME: usize = 253;
const MAX_LABEL: usize = 63;

const HEADER_SIZE: usize = 12;
const IS_REPLY: u16 = 0x8000;
const OPERATION: u16 = 0x7800;
const TRUNCATED: u16 = 0x0200;
const WANTS_RECURSION: u16 = 0x0100;
const CODE: u16 = 0x000f;
const INTERNET: u16 = 1;
const ALIAS: u16 = 5;

/// The numbers are the types of the records, A and AAAA.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    V4 = 1,
    V6 = 28,
}

/// Nothing if `name` is not a host name.
pub fn query(id: u16, name: &[u8], family: Family) -> Option<Vec<u8>> {
    let name = name.strip_suffix(b".").unwrap_or(name);
    let labels = name.split(|&byte| byte == b'.');
    if name.len() > MAX_NAME || !labels.clone().all(is_label) {
        return None;
    }
    let mut packet = [id, WANTS_RECURSION, 1, 0, 0, 0].map(u16::to_be_bytes).concat();
    for label in labels {
        packet.push(label.len() as u8);
        packet.extend_from_slice(label);
    }
    packet.push(0);
    packet.extend([family as u16, INTERNET].map(u16::to_be_bytes).as_flattened());
    Some(packet)
}

fn is_label(label: &[u8]) -> bool {
    (1..=MAX_LABEL).contains(&label.len())
        && label.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(byte))
}

/// It has no destructor, so it may be held while Lua allocates.
#[derive(Debug, PartialEq, Eq)]
pub struct Reply {
    /// 0 for success, 3 for a name that does not exist, and others for a server's failure.
    pub code: u8,
    /// The whole reply needs TCP.
    pub truncated: bool,
    /// The least of the addresses and of the aliases that led to them.
    pub ttl: u32,
    addresses: [Option<IpAddr>; MAX_ADDRESSES],
}

impl Reply {
    /// Nothing unless `packet` is well formed, and repeats the id and the question of `query`.
    pub fn read(query: &[u8], packet: &[u8]) -> Option<Reply> {
        let (mut rest, question) = (Reader(packet), query.get(HEADER_SIZE..)?);
        let (name, &[high, low, ..]) = question.split_last_chunk::<4>()?;
        let (id, flags, questions, records) = (rest.take(2)?, rest.number()?, rest.number()?, rest.number()?);
        rest.take(4)?;
        let answers_query = query.starts_with(id)
            && flags & (IS_REPLY | OPERATION) == IS_REPLY
            && questions == 1
            && rest.take(name.len())?.eq_ignore_ascii_case(name)
            && question.ends_with(rest.take(4)?);
        if !answers_query {
            return None;
        }
        let (code, truncated) = ((flags & CODE) as u8, flags & TRUNCATED != 0);
        let mut reply = Reply { code, truncated, ttl: MAX_TTL, addresses: [None; MAX_ADDRESSES] };
        let whole = code != 0 || reply.read_records(rest, records, u16::from_be_bytes([high, low])).is_some();
        (whole || truncated).then_some(reply)
    }

    pub fn addresses(&self) -> impl Iterator<Item = IpAddr> {
        self.addresses.iter().map_while(|&ip| ip)
    }

    /// The server has followed the aliases already, so every address of the `wanted` type is the name's.
    fn read_records(&mut self, mut rest: Reader, count: u16, wanted: u16) -> Option<()> {
        let mut slots = self.addresses.iter_mut();
        for _ in 0..count {
            rest.skip_name()?;
            let (kind, class, ttl) = (rest.number()?, rest.number()?, i32::from_be_bytes(rest.array()?));
            let size = rest.number()?;
            let data = rest.take(size.into())?;
            if class != INTERNET || (kind != wanted && kind != ALIAS) {
                continue;
            }
            // RFC 2181 counts a time with its top bit set as zero.
            self.ttl = self.ttl.min(ttl.try_into().unwrap_or(0));
            let ip = match kind {
                ALIAS => continue,
                _ if kind == Family::V4 as u16 => IpAddr::from(<[u8; 4]>::try_from(data).ok()?),
                _ => IpAddr::from(<[u8; 16]>::try_from(data).ok()?),
            };
            if let Some(slot) = slots.next() {
                *slot = Some(ip);
            }
        }
        Some(())
    }
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, size: usize) -> Option<&'a [u8]> {
        self.0.split_off(..size)
    }

    fn array<const SIZE: usize>(&mut self) -> Option<[u8; SIZE]> {
        self.take(SIZE)?.try_into().ok()
    }

    fn number(&mut self) -> Option<u16> {
        self.array().map(u16::from_be_bytes)
    }

    /// A pointer ends a name and is never followed, so a loop of them does no harm.
    fn skip_name(&mut self) -> Option<()> {
        loop {
            match self.array()? {
                [0] => return Some(()),
                [size @ ..0x40] => self.take(size.into())?,
                [0xc0..=0xff] => return self.take(1).map(drop),
                _ => return None,
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::super::fuzzing::{check_answer, reply_to};
    use super::*;

    fn record(kind: u16, ttl: u32, data: &[u8]) -> Vec<u8> {
        let size = data.len() as u16;
        [&b"\xc0\x0c"[..], &kind.to_be_bytes(), b"\0\x01", &ttl.to_be_bytes(), &size.to_be_bytes(), data].concat()
    }

    #[test]
    fn a_query_has_these_bytes() {
        let expected = b"\x12\x34\x01\0\0\x01\0\0\0\0\0\0\x04game\x04test\0\0\x1c\0\x01";
        assert_eq!(query(0x1234, b"game.test.", Family::V6).unwrap(), expected);
    }

    #[test]
    fn only_host_names_are_asked_for() {
        let is_asked = |name: &str| query(1, name.as_bytes(), Family::V4).is_some();
        for name in ["", ".", "a..b", ".a", "a b", "a\0", "é", &"a".repeat(64), &("a.".repeat(126) + "ab")] {
            assert!(!is_asked(name), "{name}");
        }
        for name in ["_a-1.B", &"a".repeat(63), &"a.".repeat(127)] {
            assert!(is_asked(name), "{name}");
        }
    }

    #[test]
    fn a_reply_to_another_query_is_refused() {
        let asked = query(1, b"game.test", Family::V4).unwrap();
        let read = |id, name, family| Reply::read(&asked, &reply_to(&query(id, name, family).unwrap(), 0, 0, b""));
        assert!(read(1, b"GAME.test", Family::V4).is_some());
        assert_eq!(read(2, b"game.test", Family::V4), None);
        assert_eq!(read(1, b"gate.test", Family::V4), None);
        assert_eq!(read(1, b"game.test", Family::V6), None);
        assert_eq!(Reply::read(&asked, &asked), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1000, ..ProptestConfig::default() })]

        #[test]
        fn addresses_come_back_in_order(records in vec((0..200_000u32, any::<[u8; 4]>()), 1..80), alias_ttl: u32) {
            let asked = query(7, b"game.test", Family::V4).unwrap();
            let mut body = [record(ALIAS, alias_ttl, b"\xc0\x0c"), record(16, 0, b"text")].concat();
            body.extend(records.iter().flat_map(|(ttl, ip)| record(1, *ttl, ip)));
            let packet = reply_to(&asked, 0, records.len() as u8 + 2, &body);
            let reply = Reply::read(&asked, &packet).unwrap();
            prop_assert!(reply.addresses().eq(records.iter().take(MAX_ADDRESSES).map(|record| IpAddr::from(record.1))));
            let limits = [MAX_TTL, if alias_ttl >> 31 == 1 { 0 } else { alias_ttl }];
            prop_assert_eq!(Some(reply.ttl), records.iter().map(|record| record.0).chain(limits).min());
            prop_assert_eq!(Reply::read(&asked, &packet[..packet.len() - 1]), None);
        }

        #[test]
        fn survives_damaged_records(count in 0..5u8, damage in vec((0..66usize, any::<u8>()), 0..4)) {
            let mut data = [vec![0, count], record(1, 60, b"\x7f\0\0\x01").repeat(4)].concat();
            for (at, byte) in damage {
                data[at] = byte;
            }
            check_answer(&data);
        }
    }
}
