//! Lua values to bytes. It runs metamethods and raises, so its output must belong to [`Stack::with_buffer`].

use std::fmt::Display;
use std::io::Write;

use skyloom_lua::{Stack, Type};

use super::document;
use super::element::{self, Error, MAX_ENCODE_DEPTH, MAX_SIZE, Path};
use super::tagged::{Tagged, check_text};

/// The stack slots that one level of tables may use.
const ROOM: i32 = 12;

/// What becomes of a [`Tagged::Opaque`] whose bytes are not exactly one value. Any beyond that would be read as further
/// fields, and the string may be a player's.
#[derive(Clone, Copy, PartialEq)]
pub enum Opaque {
    /// It is written, as Skynet's `bson` does.
    Unchecked,
    /// It is refused.
    Checked,
}

/// Indices are counted from the bottom of the stack.
pub struct Encoder<'a> {
    pub stack: Stack,
    pub opaque: Opaque,
    pub out: &'a mut Vec<u8>,
}

impl Encoder<'_> {
    /// Appends the table at `index` as a document.
    pub fn table(&mut self, index: i32) {
        self.document(index, &Path::Top, 0);
    }

    /// Appends a document of the first `count` values, which are keys and their values.
    pub fn pairs(&mut self, count: i32) {
        self.framed(&Path::Top, |this| (1..count).step_by(2).for_each(|key| this.field(key, &Path::Top, 0)));
    }

    #[cold]
    fn fail(&self, path: &Path, problem: impl Display) -> ! {
        self.stack.raise(format_args!("bson: cannot encode {path}: {problem}"))
    }

    #[inline]
    fn check<T>(&self, path: &Path, outcome: Result<T, Error>) -> T {
        outcome.unwrap_or_else(|error| self.fail(path, error))
    }

    #[inline]
    fn check_room(&self, path: &Path, size: usize) {
        if self.out.len() + size > MAX_SIZE {
            self.fail(path, Error::TooLarge);
        }
    }

    fn framed(&mut self, path: &Path, write_elements: impl FnOnce(&mut Self)) {
        if !self.stack.reserve(ROOM) {
            self.fail(path, "the Lua stack is full");
        }
        let start = self.out.len();
        self.out.extend([0; 4]);
        write_elements(self);
        self.check_room(path, 1);
        self.out.push(0);
        let size = (self.out.len() - start) as u32;
        self.out[start..start + 4].copy_from_slice(&size.to_le_bytes());
    }

    fn document(&mut self, index: i32, path: &Path, depth: usize) {
        let stack = self.stack;
        self.framed(path, |this| stack.for_pairs(index, || this.field(stack.top() - 1, path, depth)));
    }

    /// Appends the key at `index` and the value after it.
    fn field(&mut self, index: i32, parent: &Path, depth: usize) {
        let Some(key) = self.stack.bytes(index) else {
            self.fail(parent, format_args!("a key is a {}, not a string", self.stack.type_of(index).name()))
        };
        let path = &Path::Field(parent, key);
        self.check(path, if key.contains(&0) { Err(Error::ZeroInKey) } else { check_text(key) });
        self.check_room(path, key.len());
        let start = self.out.len();
        self.out.push(0);
        self.out.extend_from_slice(key);
        self.out.push(0);
        self.out[start] = self.value(index + 1, path, depth);
    }

    fn array(&mut self, index: i32, length: i64, is_raw: bool, parent: &Path, depth: usize) {
        let stack = self.stack;
        self.framed(parent, |this| {
            for position in 1..=length {
                let (path, start) = (&Path::Item(parent, position), this.out.len());
                this.check_room(path, 0);
                _ = write!(this.out, "\0{}\0", position - 1);
                _ = if is_raw { stack.push_item(index, position) } else { stack.push_element(index, position) };
                this.out[start] = this.value(stack.top(), path, depth);
                stack.pop(1);
            }
        });
    }

    /// Appends a value, and gives its type.
    fn value(&mut self, index: i32, path: &Path, depth: usize) -> u8 {
        let stack = self.stack;
        match stack.type_of(index) {
            Type::String => self.string(stack.check_bytes(index), path),
            Type::Table => self.inner_table(index, path, depth + 1),
            Type::Boolean => self.bytes(element::BOOLEAN, &[stack.is_true(index).into()]),
            Type::Number => match stack.strict_integer(index).map(|number| (number, i32::try_from(number))) {
                Some((_, Ok(small))) => self.bytes(element::INT32, &small.to_le_bytes()),
                Some((large, _)) => self.bytes(element::INT64, &large.to_le_bytes()),
                None => self.bytes(element::DOUBLE, &stack.number(index).unwrap_or_default().to_le_bytes()),
            },
            other => {
                let Some(encoded) = document::bytes_at(stack, index) else {
                    self.fail(path, format_args!("a {} has no BSON type", other.name()))
                };
                self.check_room(path, encoded.len());
                self.bytes(element::DOCUMENT, encoded)
            }
        }
    }

    #[inline]
    fn bytes(&mut self, kind: u8, bytes: &[u8]) -> u8 {
        self.out.extend_from_slice(bytes);
        kind
    }

    fn string(&mut self, string: &[u8], path: &Path) -> u8 {
        self.check_room(path, string.len());
        let Some(tagged) = self.check(path, Tagged::from_string(string)) else {
            self.check(path, check_text(string));
            self.out.extend((string.len() as u32 + 1).to_le_bytes());
            self.out.extend_from_slice(string);
            return self.bytes(element::STRING, &[0]);
        };
        match tagged {
            Tagged::Regex { pattern, options } => self.check(path, check_text(pattern).and(check_text(options))),
            Tagged::Opaque(kind, bytes)
                if self.opaque == Opaque::Checked && element::value_size(kind, bytes) != Ok(bytes.len()) =>
            {
                self.fail(path, Error::BadTag)
            }
            _ => {}
        }
        tagged.write_value(self.out);
        tagged.kind()
    }

    fn inner_table(&mut self, index: i32, path: &Path, depth: usize) -> u8 {
        let stack = self.stack;
        if depth > MAX_ENCODE_DEPTH {
            self.fail(&Path::Top, Error::TooDeep(MAX_ENCODE_DEPTH));
        }
        if stack.has_metamethod(index, c"__len") {
            self.array(index, stack.length_of(index), false, path, depth);
            return element::ARRAY;
        }
        if let Some(first) = stack.first_integer_key(index).filter(|_| !stack.has_metamethod(index, c"__pairs")) {
            let length = stack.length_of(index);
            if (1..=length).contains(&first) {
                self.array(index, length, true, path, depth);
                return element::ARRAY;
            }
        }
        self.document(index, path, depth);
        element::DOCUMENT
    }
}
