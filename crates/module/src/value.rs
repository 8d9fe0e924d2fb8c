//! Lua values, as Rust sees them in messages.

use crate::pack::{self, Error, Reader, Token, Writer};

/// Builds a `Vec<Value>` from anything that converts: `values!["buy", 3, true]`.
#[macro_export]
macro_rules! values {
    ($($value:expr),* $(,)?) => {
        ::std::vec![$($crate::Value::from($value)),*]
    };
}

/// A value that can travel in a `"lua"` message.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// `nil`.
    #[default]
    Nil,
    /// `true` or `false`.
    Boolean(bool),
    /// A Lua integer.
    Integer(i64),
    /// A Lua float.
    Float(f64),
    /// A Lua string, which need not be UTF-8.
    String(Vec<u8>),
    /// A copy of a table.
    Table(Table),
    /// The address in a light userdata.
    Pointer(u64),
}

/// A Lua table. Prefer [`Table::get`] to the fields, since Lua may keep an integer key in either.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    /// The values at 1, 2, 3 and so on.
    pub items: Vec<Value>,
    /// Every other key, with its value. A pair whose key is nil is not sent.
    pub pairs: Vec<(Value, Value)>,
}

impl Table {
    /// An empty table.
    pub fn new() -> Table {
        Table::default()
    }

    /// Adds a key: `Table::new().with("hp", 30)`.
    #[must_use]
    pub fn with(mut self, key: impl Into<Value>, value: impl Into<Value>) -> Table {
        self.pairs.push((key.into(), value.into()));
        self
    }

    /// The value at `key`, or nil. Takes time in proportion to the number of pairs.
    pub fn get(&self, key: impl Into<Value>) -> &Value {
        let key = key.into();
        let paired = self.pairs.iter().rfind(|(candidate, _)| *candidate == key).map(|(_, value)| value);
        let item = || self.items.get(usize::try_from(key.as_integer()?).ok()?.checked_sub(1)?);
        paired.or_else(item).unwrap_or(&Value::Nil)
    }
}

impl Value {
    /// Whether this is nil.
    pub fn is_nil(&self) -> bool {
        matches!(self, Value::Nil)
    }

    /// The boolean, if this is one.
    pub fn as_boolean(&self) -> Option<bool> {
        if let Value::Boolean(value) = self { Some(*value) } else { None }
    }

    /// An integer, or a float that is exactly one, as with `math.tointeger`.
    pub fn as_integer(&self) -> Option<i64> {
        match *self {
            Value::Integer(value) => Some(value),
            Value::Float(value) if value.fract() == 0.0 => i64::try_from(value as i128).ok(),
            _ => None,
        }
    }

    /// Any number, as a float.
    pub fn as_float(&self) -> Option<f64> {
        match *self {
            Value::Integer(value) => Some(value as f64),
            Value::Float(value) => Some(value),
            _ => None,
        }
    }

    /// The bytes of a string.
    pub fn as_bytes(&self) -> Option<&[u8]> {
        if let Value::String(bytes) = self { Some(bytes) } else { None }
    }

    /// A string that is valid UTF-8.
    pub fn as_str(&self) -> Option<&str> {
        str::from_utf8(self.as_bytes()?).ok()
    }

    /// The table, if this is one.
    pub fn as_table(&self) -> Option<&Table> {
        if let Value::Table(table) = self { Some(table) } else { None }
    }

    /// The bytes that `skynet.pack` makes of `values`. Fails past 32 levels of tables, or 2 GiB.
    pub fn pack(values: &[Value]) -> crate::Result<Vec<u8>> {
        let mut out = Writer::new();
        values.iter().try_for_each(|value| value.write(&mut out, 0))?;
        Ok(out.into_bytes())
    }

    /// The values that `skynet.unpack` finds in `bytes`. Fails if the bytes are damaged.
    pub fn unpack(bytes: &[u8]) -> crate::Result<Vec<Value>> {
        let mut reader = Reader::new(bytes);
        let mut values = Vec::new();
        while !reader.is_finished() {
            values.push(Value::read(&mut reader, 0)?);
        }
        Ok(values)
    }

    fn write(&self, out: &mut Writer, depth: usize) -> Result<(), Error> {
        if depth > pack::MAX_PACK_DEPTH {
            return Err(Error::TooDeepToPack);
        }
        let token = match self {
            Value::Nil => Token::Nil,
            Value::Boolean(value) => Token::Boolean(*value),
            Value::Integer(value) => Token::Integer(*value),
            Value::Float(value) => Token::Float(*value),
            Value::String(bytes) => Token::String(bytes),
            Value::Pointer(address) => Token::Pointer(*address),
            Value::Table(table) => {
                out.write(Token::Table { items: table.items.len() })?;
                let pairs = table.pairs.iter().filter(|(key, _)| !key.is_nil()).flat_map(|(key, value)| [key, value]);
                table.items.iter().chain(pairs).try_for_each(|value| value.write(out, depth + 1))?;
                Token::Nil
            }
        };
        out.write(token)
    }

    fn read(reader: &mut Reader, depth: usize) -> Result<Value, Error> {
        Ok(match reader.read()? {
            Token::Nil => Value::Nil,
            Token::Boolean(value) => Value::Boolean(value),
            Token::Integer(value) => Value::Integer(value),
            Token::Float(value) => Value::Float(value),
            Token::String(bytes) => Value::String(bytes.to_vec()),
            Token::Pointer(address) => Value::Pointer(address),
            Token::Table { .. } if depth == pack::MAX_UNPACK_DEPTH => return Err(Error::TooDeepToUnpack),
            Token::Table { items } => {
                let mut next = || Value::read(reader, depth + 1);
                let mut table = Table { items: (0..items).map(|_| next()).collect::<Result<_, _>>()?, pairs: vec![] };
                loop {
                    match next()? {
                        Value::Nil => break Value::Table(table),
                        key => table.pairs.push((key, next()?)),
                    }
                }
            }
        })
    }
}

macro_rules! convert {
    ($variant:ident: $($source:ty),*) => {$(
        impl From<$source> for Value {
            fn from(value: $source) -> Value {
                Value::$variant(value.into())
            }
        }
    )*};
}

convert!(Boolean: bool);
convert!(Integer: i8, i16, i32, i64, u8, u16, u32);
convert!(Float: f32, f64);
convert!(String: &str, String, &[u8], Vec<u8>);
convert!(Table: Table);

impl From<crate::Handle> for Value {
    fn from(handle: crate::Handle) -> Value {
        handle.0.into()
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Value {
        value.map_or(Value::Nil, Into::into)
    }
}

/// Collects a list.
impl<T: Into<Value>> FromIterator<T> for Table {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Table {
        Table { items: items.into_iter().map(Into::into).collect(), pairs: Vec::new() }
    }
}
