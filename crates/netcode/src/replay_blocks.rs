//! The checksummed blocks of a replay file. The head has a checksum of its own, so that a damaged length is not taken
//! for a file that was cut short.

use crc::{CRC_32_ISO_HDLC, Crc};

use crate::bytes::{Malformed, Reader};

pub const MAGIC: &[u8] = b"SKYLOOMR";
/// The format that is written. Every earlier one is read.
pub const FORMAT: u8 = 1;

pub const START: u8 = 1;
pub const FRAMES: u8 = 2;
pub const HASHES: u8 = 3;
pub const KEYFRAME: u8 = 4;
pub const DESYNC: u8 = 5;
pub const END: u8 = 6;

static CRC: Crc<u32> = Crc::<u32>::new(&CRC_32_ISO_HDLC);

pub struct Block<'a> {
    pub kind: u8,
    pub body: &'a [u8],
    /// If not, the file ends within it, and `body` is the unchecked part that is there.
    pub is_whole: bool,
}

pub fn write(out: &mut Vec<u8>, kind: u8, body: &[u8]) {
    let start = out.len();
    out.push(kind);
    out.extend((body.len() as u32).to_le_bytes());
    out.extend(CRC.checksum(body).to_le_bytes());
    out.extend((CRC.checksum(&out[start..]) as u16).to_le_bytes());
    out.extend(body);
}

/// Gives `None` at the end of the file.
pub fn read<'a>(from: &mut Reader<'a>) -> Result<Option<Block<'a>>, Malformed> {
    // After a power cut a file system may show zeros in place of what it had not yet written.
    let is_blank = from.0.iter().all(|&byte| byte == 0);
    let (Ok(head), Ok(head_sum), false) = (from.take(9), from.array(), is_blank) else { return Ok(None) };
    if CRC.checksum(head) as u16 != u16::from_le_bytes(head_sum) {
        return Err(Malformed("a block's head does not match its checksum"));
    }
    let mut head = Reader(head);
    let ([kind], size, sum) = (head.array()?, u32::from_le_bytes(head.array()?), u32::from_le_bytes(head.array()?));
    match from.take(size as usize) {
        Ok(body) if CRC.checksum(body) == sum => Ok(Some(Block { kind, body, is_whole: true })),
        Ok(_) => Err(Malformed("a block does not match its checksum")),
        Err(_) => Ok(Some(Block { kind, body: std::mem::take(&mut from.0), is_whole: false })),
    }
}
