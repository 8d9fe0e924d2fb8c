//! What a schema says, whether it came as text or compiled.

use std::fmt;

/// The most decimals of `integer(n)`. With more, not even 1 could be encoded.
pub const MAX_PLACES: u8 = 18;
/// The most bytes of a schema, in either form.
pub const MAX_SCHEMA_SIZE: usize = 4 << 20;
pub const MAX_TYPES: usize = 32767;

#[derive(Debug, Default, PartialEq)]
pub struct Schema {
    /// Referred to by position.
    pub types: Vec<Type>,
    /// In the order of their tags.
    pub protocols: Vec<Protocol>,
}

#[derive(Debug, PartialEq)]
pub struct Type {
    pub name: String,
    /// In the order of their tags.
    pub fields: Vec<Field>,
}

#[derive(Debug, PartialEq)]
pub struct Field {
    pub name: String,
    pub tag: u16,
    pub kind: Kind,
    pub shape: Shape,
}

/// What a field holds, or each of its elements.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Integer,
    /// `integer(n)`.
    Decimal(u8),
    Boolean,
    String,
    Binary,
    Double,
    Struct(u16),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Single,
    /// `*T`.
    Array,
    /// `*T(key)`: structs, indexed by their field that has this tag.
    Indexed(u16),
    /// `*T()`: the two fields of each struct are a key and its value.
    Map,
}

#[derive(Debug, PartialEq)]
pub struct Protocol {
    pub name: String,
    pub tag: u16,
    pub request: Option<u16>,
    pub response: Option<u16>,
    /// `response nil`.
    pub confirm: bool,
}

impl Kind {
    /// What `integer(places)` multiplies by.
    #[inline]
    pub fn scale(places: u8) -> f64 {
        10u64.pow(places.into()) as f64
    }
}

impl Type {
    /// The position of the field with this tag.
    pub fn find(&self, tag: u16) -> Option<usize> {
        self.fields.binary_search_by_key(&tag, |field| field.tag).ok()
    }

    /// The slots that it takes with every field present, which is the most that it can.
    pub fn max_slots(&self) -> usize {
        let next_tags = [0].into_iter().chain(self.fields.iter().map(|field| field.tag + 1));
        self.fields.iter().zip(next_tags).map(|(field, next_tag)| 1 + usize::from(field.tag != next_tag)).sum()
    }
}

impl Schema {
    /// The field of its elements by which `field` is indexed, if it is. A key that cannot be one is an error.
    pub fn key_of(&self, field: &Field) -> Result<Option<&Field>, &'static str> {
        let key = match (field.shape, field.kind) {
            (Shape::Single | Shape::Array, _) => return Ok(None),
            (Shape::Indexed(tag), Kind::Struct(position)) => {
                let element = &self.types[usize::from(position)];
                &element.fields[element.find(tag).ok_or("its key is not a field of its elements")?]
            }
            (Shape::Map, Kind::Struct(position)) => match &self.types[usize::from(position)].fields[..] {
                [key, _] => key,
                _ => return Err("the type of a map must have exactly two fields"),
            },
            _ => return Err("only an array of structs can have a key"),
        };
        if matches!(key.kind, Kind::Struct(_)) { Err("its key must be of a built-in type") } else { Ok(Some(key)) }
    }

    fn describe(&self, field: &Field, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "  {} {} : {}", field.name, field.tag, if field.shape == Shape::Single { "" } else { "*" })?;
        match field.kind {
            Kind::Integer => write!(out, "integer"),
            Kind::Decimal(places) => write!(out, "integer({places})"),
            Kind::Boolean => write!(out, "boolean"),
            Kind::String => write!(out, "string"),
            Kind::Binary => write!(out, "binary"),
            Kind::Double => write!(out, "double"),
            Kind::Struct(position) => write!(out, "{}", self.types[usize::from(position)].name),
        }?;
        match self.key_of(field) {
            Ok(Some(key)) => writeln!(out, "({})", if field.shape == Shape::Map { "" } else { &key.name }),
            _ => writeln!(out),
        }
    }
}

/// Much like schema text, but with every type at the top level, under its full name.
impl fmt::Display for Schema {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for Type { name, fields } in &self.types {
            writeln!(out, ".{name} {{")?;
            fields.iter().try_for_each(|field| self.describe(field, out))?;
            writeln!(out, "}}")?;
        }
        let name_at = |position: u16| &*self.types[usize::from(position)].name;
        for protocol in &self.protocols {
            write!(out, "{} {} {{", protocol.name, protocol.tag)?;
            if let Some(request) = protocol.request.map(name_at) {
                write!(out, " request {request}")?;
            }
            if let Some(response) = protocol.response.map(name_at).or(protocol.confirm.then_some("nil")) {
                write!(out, " response {response}")?;
            }
            writeln!(out, " }}")?;
        }
        Ok(())
    }
}
