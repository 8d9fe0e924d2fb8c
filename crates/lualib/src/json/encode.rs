//! Lua values to text. It runs metamethods and raises, so its output must belong to [`Stack::with_buffer`].

use std::fmt::{self, Arguments, Display, Formatter};

use serde_core::Serialize;
use skyloom_lua::{Stack, Type};

use super::{MAX_DEPTH, MAX_LIST_ITEMS, MAX_SIZE};

/// The stack slots that one level may use.
const ROOM: i32 = 10;
/// An error shows this much of a key.
const SHOWN_BYTES: usize = 60;

/// Appends the value on top.
pub fn encode(stack: Stack, out: &mut Vec<u8>) {
    Encoder { stack, out, is_empty_an_array: false }.value(&Place::Root, 0);
}

/// Appends the values from `first` to the top as one array, in which every empty table is an array too.
pub fn append_list(stack: Stack, first: i32, out: &mut Vec<u8>) {
    let count = stack.top() + 1 - first;
    if count as usize > MAX_LIST_ITEMS {
        stack.raise(format_args!("a message has over 1,024 items"));
    }
    let mut encoder = Encoder { stack, out, is_empty_an_array: true };
    encoder.out.push(b'[');
    for index in 1..count + 1 {
        encoder.out.extend((index > 1).then_some(b','));
        stack.push_copy(first + index - 1);
        encoder.value(&Place::Item(&Place::Root, index.into()), 1);
        stack.pop(1);
    }
    encoder.out.push(b']');
}

/// Where a value is, for errors.
enum Place<'a> {
    Root,
    Field(&'a Place<'a>, &'a [u8]),
    Item(&'a Place<'a>, i64),
}

impl Display for Place<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let is_name = |key: &[u8]| {
            key.first().is_some_and(|first| !first.is_ascii_digit())
                && key.len() <= SHOWN_BYTES
                && key.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
        };
        match *self {
            Place::Root => out.write_str("value"),
            Place::Field(parent, key) if is_name(key) => write!(out, "{parent}.{}", key.escape_ascii()),
            Place::Field(parent, key) => write!(out, "{parent}[{}]", Quoted(key)),
            Place::Item(parent, position) => write!(out, "{parent}[{position}]"),
        }
    }
}

/// A key as it may safely go in the log.
struct Quoted<'a>(&'a [u8]);

impl Display for Quoted<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let (shown, rest) = self.0.split_at(self.0.len().min(SHOWN_BYTES));
        out.write_str("\"")?;
        for chunk in shown.utf8_chunks() {
            write!(out, "{}{}", chunk.valid().escape_debug(), chunk.invalid().escape_ascii())?;
        }
        out.write_str(if rest.is_empty() { "\"" } else { "\"..." })
    }
}

/// A method works on the top value, and leaves it there.
struct Encoder<'a> {
    stack: Stack,
    out: &'a mut Vec<u8>,
    is_empty_an_array: bool,
}

impl Encoder<'_> {
    #[cold]
    fn fail(&self, place: &Place, problem: Arguments) -> ! {
        self.stack.raise(format_args!("cannot encode {place} as JSON: {problem}"))
    }

    #[inline]
    fn check_room(&self, place: &Place, size: usize) {
        if self.out.len() + size > MAX_SIZE {
            self.fail(place, format_args!("the text passes {} MiB", MAX_SIZE >> 20));
        }
    }

    #[inline]
    fn write(&mut self, scalar: impl Serialize) {
        serde_json::to_writer(&mut *self.out, &scalar).expect("a vector takes any scalar");
    }

    fn value(&mut self, place: &Place, depth: usize) {
        let stack = self.stack;
        match stack.type_of(-1) {
            Type::String => self.string(place, stack.check_bytes(-1), "it"),
            Type::Number if stack.is_integer(-1) => self.write(stack.check_integer(-1)),
            Type::Number => match stack.number(-1) {
                Some(number) if number.is_finite() => self.write(number),
                _ => self.fail(place, format_args!("it is not a finite number")),
            },
            Type::Boolean => self.write(stack.is_true(-1)),
            Type::Table => self.table(place, depth + 1),
            Type::Nil => self.write(()),
            Type::Pointer if stack.address(-1) == Some(0) => self.write(()),
            other => self.fail(place, format_args!("it is a {}", other.name())),
        }
        self.check_room(place, 0);
    }

    fn string(&mut self, place: &Place, bytes: &[u8], subject: &str) {
        self.check_room(place, bytes.len());
        match str::from_utf8(bytes) {
            Ok(text) => self.write(text),
            Err(error) => self.fail(place, format_args!("{subject} is not UTF-8 at byte {}", error.valid_up_to() + 1)),
        }
    }

    /// An object is written as its keys come. An array's may come in any order, so those are counted first.
    fn table(&mut self, place: &Place, depth: usize) {
        let (stack, table) = (self.stack, self.stack.top());
        if depth > MAX_DEPTH {
            self.fail(place, format_args!("more than {MAX_DEPTH} levels, or a cycle"));
        }
        if !stack.reserve(ROOM) {
            self.fail(place, format_args!("the Lua stack is full"));
        }
        let (mut has_fields, mut items) = (false, 0);
        stack.for_pairs(table, || {
            let key = stack.bytes(-2);
            if key.is_none() {
                self.check_position(place);
                items += 1;
                self.check_room(place, items);
            }
            if items > 0 && (has_fields || key.is_some()) {
                self.fail(place, format_args!("it has both string and integer keys"));
            }
            if let Some(key) = key {
                self.out.push(if has_fields { b',' } else { b'{' });
                has_fields = true;
                let place = Place::Field(place, key);
                self.string(&place, key, "its key");
                self.out.push(b':');
                self.value(&place, depth);
            }
        });
        match items {
            _ if has_fields => self.out.push(b'}'),
            0 if self.is_empty_an_array || self.is_marked_as_array() => self.out.extend_from_slice(b"[]"),
            0 => self.out.extend_from_slice(b"{}"),
            _ => self.array(place, items as i64, depth),
        }
    }

    /// The key below the top value must be one that an array can have.
    #[inline]
    fn check_position(&self, place: &Place) {
        let stack = self.stack;
        match stack.type_of(-2) {
            Type::Number if stack.is_integer(-2) && stack.check_integer(-2) > 0 => {}
            Type::Number => self.fail(place, format_args!("it has the key {}", stack.stringify(-2).escape_ascii())),
            other => self.fail(place, format_args!("it has a {} as a key", other.name())),
        }
    }

    fn is_marked_as_array(&self) -> bool {
        let (stack, top) = (self.stack, self.stack.top());
        let is_marked = stack.push_metatable(top) && stack.push_field(-1, c"is_json_array") != Type::Nil;
        stack.set_top(top);
        is_marked
    }

    fn array(&mut self, place: &Place, items: i64, depth: usize) {
        for position in 1..items + 1 {
            if self.stack.push_element(-1, position) == Type::Nil {
                self.fail(place, format_args!("it has integer keys but no [{position}]; use json.null or string keys"));
            }
            self.out.push(if position == 1 { b'[' } else { b',' });
            self.value(&Place::Item(place, position), depth);
            self.stack.pop(1);
        }
        self.out.push(b']');
    }
}
