//! Reads schema text into declarations, whose names are not yet looked up.
//!
//! ```text
//! schema   = { type | protocol }
//! type     = "." NAME struct
//! struct   = "{" { field | type } "}"
//! field    = NAME TAG ":" [ "*" ] TYPENAME [ "(" [ NAME | DIGITS ] ")" ]
//! protocol = NAME TAG "{" { ( "request" | "response" ) ( TYPENAME | struct ) } "}"
//! ```

use super::schema::{MAX_SCHEMA_SIZE, MAX_TYPES};
use super::wire::{MAX_DEPTH, MAX_INLINE};

/// The longest name, with those of the types around it.
const MAX_NAME: usize = 1024;

#[derive(Debug, PartialEq)]
pub struct Mistake {
    pub line: usize,
    pub problem: String,
}

pub fn mistake<T>(line: usize, problem: impl Into<String>) -> Result<T, Mistake> {
    Err(Mistake { line, problem: problem.into() })
}

#[derive(Default)]
pub struct Declarations<'a> {
    pub types: Vec<TypeText<'a>>,
    pub protocols: Vec<ProtocolText<'a>>,
}

pub struct TypeText<'a> {
    pub line: usize,
    pub full_name: String,
    pub fields: Vec<FieldText<'a>>,
}

pub struct FieldText<'a> {
    pub line: usize,
    pub name: &'a str,
    pub tag: u16,
    pub is_array: bool,
    pub type_name: &'a str,
    /// What is in the brackets, if there are any.
    pub argument: Option<&'a str>,
}

pub struct ProtocolText<'a> {
    pub line: usize,
    pub name: &'a str,
    pub tag: u16,
    /// A line, and the full name of a type or `nil`.
    pub request: Option<(usize, String)>,
    pub response: Option<(usize, String)>,
}

pub fn parse(text: &[u8]) -> Result<Declarations<'_>, Mistake> {
    if text.len() > MAX_SCHEMA_SIZE {
        return mistake(1, format!("the schema is larger than {} MiB", MAX_SCHEMA_SIZE >> 20));
    }
    let mut parser = Parser { rest: text, line: 1, found: Declarations::default() };
    while !parser.skip_blanks().rest.is_empty() {
        if parser.eat(b'.') {
            let name = parser.name("a type's name")?;
            parser.structure(name.into(), 1)?;
        } else {
            parser.protocol()?;
        }
    }
    Ok(parser.found)
}

struct Parser<'a> {
    rest: &'a [u8],
    line: usize,
    found: Declarations<'a>,
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn is_name(word: &str) -> bool {
    word.starts_with(|first: char| !first.is_ascii_digit())
}

impl<'a> Parser<'a> {
    fn take_while(&mut self, belongs: impl Fn(u8) -> bool) -> &'a [u8] {
        let taken;
        (taken, self.rest) = self.rest.split_at(self.rest.iter().take_while(|&&byte| belongs(byte)).count());
        taken
    }

    fn skip_blanks(&mut self) -> &mut Self {
        loop {
            self.take_while(|byte| b" \t".contains(&byte));
            if self.eat(b'#') {
                self.take_while(|byte| !b"\r\n".contains(&byte));
            }
            // A lone CR ends a line too, as in Lua; otherwise a comment would silently swallow the rest of the file.
            let (has_cr, has_lf) = (self.eat(b'\r'), self.eat(b'\n'));
            if !has_cr && !has_lf {
                return self;
            }
            self.line += 1;
        }
    }

    fn eat(&mut self, symbol: u8) -> bool {
        self.rest.strip_prefix(&[symbol]).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, symbol: u8) -> Result<(), Mistake> {
        if self.skip_blanks().eat(symbol) { Ok(()) } else { self.unexpected(&format!("'{}'", char::from(symbol))) }
    }

    fn unexpected<T>(&self, wanted: &str) -> Result<T, Mistake> {
        let size = self.rest.iter().take(40).take_while(|&&byte| is_in_word(byte)).count().max(1);
        let found = self.rest.get(..size).map_or("the end".into(), |found| format!("'{}'", found.escape_ascii()));
        mistake(self.line, format!("expected {wanted}, found {found}"))
    }

    /// The ASCII bytes that `belong`, if `read` makes something of them.
    fn token<T>(
        &mut self,
        wanted: &str,
        belongs: impl Fn(u8) -> bool,
        read: impl FnOnce(&'a str) -> Option<T>,
    ) -> Result<T, Mistake> {
        let before = self.rest;
        let token = self.take_while(belongs);
        if token.len() > MAX_NAME {
            return mistake(self.line, format!("a name is longer than {MAX_NAME} bytes"));
        }
        str::from_utf8(token).ok().and_then(read).map(Ok).unwrap_or_else(|| {
            self.rest = before;
            self.unexpected(wanted)
        })
    }

    fn name(&mut self, wanted: &str) -> Result<&'a str, Mistake> {
        self.token(wanted, is_in_word, |word| is_name(word).then_some(word))
    }

    fn type_name(&mut self) -> Result<&'a str, Mistake> {
        self.token(
            "a type",
            |byte| is_in_word(byte) || byte == b'.',
            |path| path.split('.').all(is_name).then_some(path),
        )
    }

    fn tag(&mut self) -> Result<u16, Mistake> {
        let read = |word: &str| word.parse().ok().filter(|&tag| tag <= MAX_INLINE);
        self.skip_blanks().token("a tag from 0 to 32766", is_in_word, read)
    }

    fn structure(&mut self, full_name: String, depth: usize) -> Result<(), Mistake> {
        let (line, mut fields) = (self.line, Vec::new());
        if depth > MAX_DEPTH {
            return mistake(line, format!("types are nested more than {MAX_DEPTH} deep"));
        }
        if full_name.len() > MAX_NAME {
            return mistake(line, format!("a type's full name is longer than {MAX_NAME} bytes"));
        }
        self.expect(b'{')?;
        while !self.skip_blanks().eat(b'}') {
            if self.rest.is_empty() {
                return mistake(line, format!("the type {full_name} has no closing '}}'"));
            } else if self.eat(b'.') {
                let name = self.name("a type's name")?;
                self.structure(format!("{full_name}.{name}"), depth + 1)?;
            } else {
                fields.push(self.field()?);
            }
        }
        if self.found.types.len() == MAX_TYPES {
            return mistake(line, format!("there are more than {MAX_TYPES} types"));
        }
        self.found.types.push(TypeText { line, full_name, fields });
        Ok(())
    }

    fn field(&mut self) -> Result<FieldText<'a>, Mistake> {
        let (line, name, tag) = (self.line, self.name("a field, a type or '}'")?, self.tag()?);
        self.expect(b':')?;
        let (is_array, type_name, mut argument) = (self.skip_blanks().eat(b'*'), self.type_name()?, None);
        if self.eat(b'(') {
            argument = Some(self.skip_blanks().token("a key", is_in_word, Some)?);
            self.expect(b')')?;
        }
        Ok(FieldText { line, name, tag, is_array, type_name, argument })
    }

    fn protocol(&mut self) -> Result<(), Mistake> {
        let (line, name, tag) = (self.line, self.name("a type or a protocol")?, self.tag()?);
        let (mut request, mut response) = (None, None);
        self.expect(b'{')?;
        while !self.skip_blanks().eat(b'}') {
            let is_part = |word| ["request", "response"].contains(&word).then_some(word);
            let (line, part) = (self.line, self.token("request, response or '}'", is_in_word, is_part)?);
            let type_name = if self.skip_blanks().rest.starts_with(b"{") {
                self.structure(format!("{name}.{part}"), 1)?;
                format!("{name}.{part}")
            } else {
                self.type_name()?.into()
            };
            let place = if part == "request" { &mut request } else { &mut response };
            if place.replace((line, type_name)).is_some() {
                return mistake(line, format!("the protocol {name} already has a {part}"));
            }
        }
        self.found.protocols.push(ProtocolText { line, name, tag, request, response });
        Ok(())
    }
}
