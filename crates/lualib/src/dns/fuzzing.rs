//! What must hold of a name server's reply, whatever its bytes.

use super::packet::{self, Family, MAX_TTL, Reply};

/// A reply's head for `query`, and then `records`. `flags` is or-ed with the high byte of the flags.
pub(super) fn reply_to(query: &[u8], flags: u8, count: u8, records: &[u8]) -> Vec<u8> {
    let mut reply = [query, records].concat();
    reply[2] |= 0x80 | flags;
    reply[7] = count;
    reply
}

/// Reads `data` as a whole reply, and as the flags, the count and the records of one whose head is right.
pub fn check_answer(data: &[u8]) {
    for family in [Family::V4, Family::V6] {
        let query = packet::query(0, b"a", family).expect("it is a host name");
        check_reply(&query, family, data);
        if let [flags, count, records @ ..] = data {
            check_reply(&query, family, &reply_to(&query, *flags, *count, records));
        }
    }
}

fn check_reply(query: &[u8], family: Family, packet: &[u8]) {
    let Some(reply) = Reply::read(query, packet) else { return };
    assert!(reply.ttl <= MAX_TTL);
    assert!(reply.addresses().all(|ip| ip.is_ipv4() == (family == Family::V4)));
    assert!(reply.addresses().count() <= u16::from_be_bytes([packet[6], packet[7]]).into());

    let mut forged = packet.to_vec();
    forged[0] ^= 1;
    assert_eq!(Reply::read(query, &forged), None, "the id is checked");
    if !reply.truncated {
        assert_eq!(Reply::read(query, &[packet, b"\xff"].concat()), Some(reply), "what follows the records is ignored");
    }
}
