//! The numbers and strings that messages and replays are made of.

/// Bytes that do not follow their format, and how.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Malformed(pub &'static str);

impl Malformed {
    pub const CUT_SHORT: Self = Self("it is cut short");
}

pub(crate) trait Put {
    /// Seven bits a byte, lowest first.
    fn put_number(&mut self, number: impl Into<u64>);
    /// Zigzag, so that a small negative number is short too.
    fn put_signed(&mut self, number: i64);
    fn put_word(&mut self, word: u64);
    fn put_sized(&mut self, bytes: &[u8]);
}

impl Put for Vec<u8> {
    fn put_number(&mut self, number: impl Into<u64>) {
        let mut number = number.into();
        while number >= 0x80 {
            self.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.push(number as u8);
    }

    fn put_signed(&mut self, number: i64) {
        self.put_number(((number << 1) ^ (number >> 63)) as u64);
    }

    fn put_word(&mut self, word: u64) {
        self.extend(word.to_le_bytes());
    }

    fn put_sized(&mut self, bytes: &[u8]) {
        self.put_number(bytes.len() as u64);
        self.extend(bytes);
    }
}

/// Reads what [`Put`] writes. It holds what is still unread.
pub(crate) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn take(&mut self, count: usize) -> Result<&'a [u8], Malformed> {
        self.0.split_off(..count).ok_or(Malformed::CUT_SHORT)
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], Malformed> {
        let (array, rest) = self.0.split_first_chunk().ok_or(Malformed::CUT_SHORT)?;
        self.0 = rest;
        Ok(*array)
    }

    pub fn number<T: TryFrom<u64>>(&mut self) -> Result<T, Malformed> {
        const TOO_LARGE: Malformed = Malformed("a number is too large");
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let [byte] = self.array()?;
            if shift == 63 && byte > 1 {
                break;
            }
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return T::try_from(number).map_err(|_| TOO_LARGE);
            }
        }
        Err(TOO_LARGE)
    }

    pub fn signed(&mut self) -> Result<i64, Malformed> {
        let zigzag: u64 = self.number()?;
        Ok((zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
    }

    pub fn word(&mut self) -> Result<u64, Malformed> {
        self.array().map(u64::from_le_bytes)
    }

    pub fn sized(&mut self) -> Result<&'a [u8], Malformed> {
        let size = self.number()?;
        self.take(size)
    }

    pub fn text(&mut self) -> Result<&'a str, Malformed> {
        str::from_utf8(self.sized()?).map_err(|_| Malformed("a text is not UTF-8"))
    }
}
