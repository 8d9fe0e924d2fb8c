//! `skynet.pack` and `skynet.unpack`: Lua values to and from the tokens of [`skyloom_module::pack`].

use std::cell::Cell;
use std::io::Write;

use skyloom_kernel::Body;
use skyloom_module::pack::{self, MAX_PACK_DEPTH, MAX_UNPACK_DEPTH, Reader, Token, Writer};

use crate::vm::{Glimpse, Key, Peeked, RawTable, Stack, Type};

/// The output buffer is kept for the next message unless it has grown past this.
const KEPT_OUTPUT: usize = 256 << 10;
/// A table's pairs gather on the stack, this many at a time, so that most tables are made at their final size.
const PAIRS_AT_ONCE: i32 = 16;

thread_local! {
    /// Boxed, since moving a whole writer that has just been written to stalls the processor.
    static OUTPUT: Cell<Option<Box<Writer>>> = const { Cell::new(None) };
}

#[repr(u64)]
enum Failure {
    Format(pack::Error),
    Unsupported(Type),
    NoStack,
    TooLarge,
    /// `__pairs` or its iterator raised the value on top of the stack.
    Raised,
}

impl From<pack::Error> for Failure {
    fn from(error: pack::Error) -> Failure {
        Failure::Format(error)
    }
}

impl Failure {
    #[cold]
    fn raise(self, stack: Stack) -> ! {
        match self {
            Failure::Raised => stack.raise_top(),
            Failure::Format(error) => stack.raise_with(|out| _ = write!(out, "{error}")),
            Failure::Unsupported(kind) => stack.raise(format_args!("Unsupport type {} to serialize", kind.name())),
            Failure::TooLarge => stack.raise(format_args!("the values are too large")),
            Failure::NoStack => stack.raise(format_args!("too many values for the stack, or not enough memory")),
        }
    }
}

/// Packs the values from `first` to the top.
#[inline]
pub fn pack(stack: Stack, first: i32) -> Body {
    Packer::<false>::run(stack, first, usize::MAX, Body::copy).unwrap_or_else(|failure| failure.raise(stack))
}

/// As [`pack`], for bytes that outlive the process, in which an address would mean nothing. Gives nothing past `limit`.
pub fn pack_stored(stack: Stack, first: i32, limit: usize) -> Option<Vec<u8>> {
    match Packer::<true>::run(stack, first, limit, <[u8]>::to_vec) {
        Ok(bytes) => Some(bytes).filter(|bytes| bytes.len() <= limit),
        Err(Failure::TooLarge) => None,
        Err(failure) => failure.raise(stack),
    }
}

/// It never raises, and runs Lua code only in protected calls.
struct Packer<const STORED: bool> {
    stack: Stack,
    out: Box<Writer>,
    pairs_key: Key,
    limit: usize,
}

impl<const STORED: bool> Packer<STORED> {
    #[inline(always)]
    fn run<R>(stack: Stack, first: i32, limit: usize, finish: impl FnOnce(&[u8]) -> R) -> Result<R, Failure> {
        let out = OUTPUT.take().unwrap_or_default();
        let mut packer = Self { stack, out, pairs_key: stack.host().runtime.keys.pairs, limit };
        let outcome = packer.arguments(first).map(|()| finish(packer.out.bytes()));
        packer.out.reset(KEPT_OUTPUT);
        OUTPUT.set(Some(packer.out));
        outcome
    }

    #[inline(always)]
    fn arguments(&mut self, first: i32) -> Result<(), Failure> {
        for index in first..self.stack.top() + 1 {
            self.value(self.stack.peek(index), 0)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn value(&mut self, value: Glimpse, depth: usize) -> Result<(), Failure> {
        match (value.integer(), value.bytes()) {
            _ if STORED && self.out.bytes().len() > self.limit => Err(Failure::TooLarge),
            (Some(number), _) => Ok(self.out.write(Token::Integer(number))?),
            (_, Some(text)) => Ok(self.out.write(Token::String(text))?),
            _ => self.rarer_value(value, depth),
        }
    }

    #[inline(never)]
    fn rarer_value(&mut self, value: Glimpse, depth: usize) -> Result<(), Failure> {
        match value.open() {
            Peeked::Scalar(Token::Pointer(_)) if STORED => Err(Failure::Unsupported(Type::Pointer)),
            Peeked::Scalar(token) => Ok(self.out.write(token)?),
            Peeked::Table(table) => self.table(table, depth + 1),
            Peeked::Other(kind) => Err(Failure::Unsupported(kind)),
        }
    }

    #[inline(never)]
    fn table(&mut self, table: RawTable, depth: usize) -> Result<(), Failure> {
        let (stack, top) = (self.stack, self.stack.top());
        // On the stack, so that it survives whatever a `__pairs` further in may do.
        stack.push_raw_table(table);
        if !stack.reserve(8) {
            return Err(Failure::NoStack);
        }
        match table.length_unless(self.pairs_key) {
            Some(items) => self.plain_table(table, items, depth)?,
            None => self.iterated_table(depth)?,
        }
        stack.set_top(top);
        Ok(self.out.write(Token::Nil)?)
    }

    #[inline(always)]
    fn plain_table(&mut self, table: RawTable, items: usize, depth: usize) -> Result<(), Failure> {
        if depth > MAX_PACK_DEPTH && table.next_pair(0, &mut 0).is_some() {
            return Err(pack::Error::TooDeepToPack.into());
        }
        self.out.write(Token::Table { items })?;
        for offset in 0..items {
            self.value(table.item(offset + 1), depth)?;
        }
        let mut cursor = table.cursor_after(items);
        loop {
            let same_pair = cursor;
            let Some((key, value)) = table.next_pair(items, &mut cursor) else { return Ok(()) };
            if key.is_table() {
                self.pair_under_table(table, items, same_pair, depth)?;
                continue;
            }
            self.value(key, depth)?;
            self.value(value, depth)?;
        }
    }

    /// Packing the key may run Lua code, after which the value has to be found again.
    #[cold]
    fn pair_under_table(&mut self, table: RawTable, items: usize, cursor: usize, depth: usize) -> Result<(), Failure> {
        let pair = || table.next_pair(items, &mut cursor.clone());
        self.value(pair().map_or(Glimpse::NIL, |(key, _)| key), depth)?;
        self.value(pair().map_or(Glimpse::NIL, |(_, value)| value), depth)
    }

    /// Does what a generic `for` over `pairs` would, for the table on top.
    #[cold]
    fn iterated_table(&mut self, depth: usize) -> Result<(), Failure> {
        let (stack, table) = (self.stack, self.stack.top());
        let call = |arguments, results| if stack.try_call(arguments, results) { Ok(()) } else { Err(Failure::Raised) };
        self.out.write(Token::Table { items: 0 })?;
        stack.push_metatable(table);
        stack.push_keyed(-1, self.pairs_key);
        stack.replace(-2);
        stack.push_copy(table);
        call(1, 3)?;
        let [iterator, state, key] = [table + 1, table + 2, table + 3];
        loop {
            [iterator, state, key].into_iter().for_each(|index| stack.push_copy(index));
            call(2, 2)?;
            if stack.type_of(-2) == Type::Nil {
                return Ok(());
            }
            if depth > MAX_PACK_DEPTH {
                return Err(pack::Error::TooDeepToPack.into());
            }
            self.value(stack.peek(-2), depth)?;
            self.value(stack.peek(-1), depth)?;
            stack.pop(1);
            stack.replace(key);
        }
    }
}

/// Pushes the values in `bytes`, and gives their number.
#[inline(always)]
pub fn unpack(stack: Stack, bytes: &[u8]) -> i32 {
    let mut reader = Reader::new(bytes);
    let mut count = 0;
    while !reader.is_finished() {
        // A native function starts with room for 20, and its caller may have used a few.
        if count >= 8 {
            reserve(stack, 2);
        }
        unpack_value(stack, &mut reader, 0);
        count += 1;
    }
    count
}

/// Pushes one value, and tells whether it is other than nil.
#[inline(always)]
fn unpack_value(stack: Stack, reader: &mut Reader, depth: usize) -> bool {
    match reader.read().unwrap_or_else(|error| Failure::from(error).raise(stack)) {
        Token::Nil => {
            stack.push_nil();
            return false;
        }
        Token::Boolean(value) => stack.push(value),
        Token::Integer(value) => stack.push(value),
        Token::Float(value) => stack.push(value),
        Token::Pointer(address) => stack.push(address as *mut std::ffi::c_void),
        Token::String(bytes) => stack.push(bytes),
        Token::Table { items } => unpack_table(stack, reader, items, depth + 1),
    };
    true
}

fn unpack_table(stack: Stack, reader: &mut Reader, items: usize, depth: usize) -> i32 {
    if depth > MAX_UNPACK_DEPTH {
        Failure::from(pack::Error::TooDeepToUnpack).raise(stack);
    }
    reserve(stack, 3);
    stack.push_table(items, 0);
    for offset in 0..items {
        unpack_value(stack, reader, depth);
        stack.pop_into_item(-2, offset as i64 + 1);
    }
    let mut gathered = 0;
    while unpack_value(stack, reader, depth) {
        unpack_value(stack, reader, depth);
        gathered += 1;
        if gathered == PAIRS_AT_ONCE {
            stack.pop_into_pairs(std::mem::take(&mut gathered));
        }
        reserve(stack, 2);
    }
    stack.pop(1);
    if gathered > 0 {
        stack.pop_into_pairs(gathered);
    }
    1
}

#[inline]
fn reserve(stack: Stack, count: i32) {
    if !stack.reserve(count) {
        Failure::NoStack.raise(stack);
    }
}
