//! 0-packing. Each group of 8 bytes becomes a mask and its non-zero bytes; dense groups go unchanged, in runs.

use super::wire::{Error, MAX_SIZE};

/// The mask that opens a run.
const RUN: u8 = 0xff;
const LONGEST_RUN: u8 = u8::MAX;
/// A run takes in a group that has this many non-zero bytes.
const DENSE: u32 = 6;

/// Bit i tells whether byte i is other than zero.
#[inline]
fn mask_of(group: [u8; 8]) -> u8 {
    const LOW_BITS: u64 = 0x7f7f_7f7f_7f7f_7f7f;
    let word = u64::from_le_bytes(group);
    let top_bits = (((word & LOW_BITS) + LOW_BITS) | word) & !LOW_BITS;
    // The product has the eight top bits side by side in its highest byte.
    (top_bits.wrapping_mul(0x0002_0408_1020_4081) >> 56) as u8
}

/// Fills an empty `out`.
pub fn pack(plain: &[u8], out: &mut Vec<u8>) -> Result<(), Error> {
    if plain.len() > MAX_SIZE {
        return Err(Error::TooLarge);
    }
    let (groups, tail) = plain.as_chunks::<8>();
    let mut last = [0; 8];
    last[..tail.len()].copy_from_slice(tail);
    // A run costs two bytes, which the sparse group that ends it saves again, unless it ends for its length.
    out.resize(plain.len() + plain.len() / 1024 + 24, 0);
    let (mut size, mut open_run) = (0, None::<usize>);
    for &group in groups.iter().chain((!tail.is_empty()).then_some(&last)) {
        let mask = mask_of(group);
        match open_run {
            Some(counter) if mask.count_ones() >= DENSE && out[counter] < LONGEST_RUN => out[counter] += 1,
            _ if mask == RUN => {
                out[size..size + 2].copy_from_slice(&[RUN, 0]);
                open_run = Some(size + 1);
                size += 2;
            }
            _ => {
                let (room, mut used) = (&mut out[size..size + 9], 1);
                room[0] = mask;
                // A zero is overwritten by the next byte, which spares a branch that cannot be predicted.
                for byte in group {
                    room[used] = byte;
                    used += usize::from(byte != 0);
                }
                (size, open_run) = (size + used, None);
                continue;
            }
        }
        out[size..size + 8].copy_from_slice(&group);
        size += 8;
    }
    out.truncate(size);
    if size > MAX_SIZE { Err(Error::TooLarge) } else { Ok(()) }
}

/// Fills an empty `out` with what was packed, padded with zeros to a multiple of 8.
pub fn unpack(mut packed: &[u8], out: &mut Vec<u8>) -> Result<(), Error> {
    while let Some(&mask) = packed.split_off_first() {
        if mask == RUN {
            let groups = usize::from(*packed.split_off_first().ok_or(Error::Cut)?) + 1;
            out.extend_from_slice(packed.split_off(..8 * groups).ok_or(Error::Cut)?);
        } else {
            let (mut word, mut places) = (0u64, mask);
            while places != 0 {
                word |= u64::from(*packed.split_off_first().ok_or(Error::Cut)?) << (8 * places.trailing_zeros());
                places &= places - 1;
            }
            out.extend_from_slice(&word.to_le_bytes());
        }
        if out.len() > MAX_SIZE {
            return Err(Error::TooLarge);
        }
    }
    Ok(())
}
