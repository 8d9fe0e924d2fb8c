//! Makes a schema of declarations: looks their names up, and refuses what is declared twice.

use std::collections::HashMap;
use std::hash::Hash;
use std::iter;

use super::schema::{Field, Kind, MAX_PLACES, Protocol, Schema, Shape, Type};
use super::syntax::{self, Declarations, FieldText, Mistake, ProtocolText, TypeText, mistake};

pub fn schema_from_text(text: &[u8]) -> Result<Schema, Mistake> {
    let Declarations { mut types, mut protocols } = syntax::parse(text)?;
    refuse_repeats(types.iter().map(|it| (&it.full_name, it.line)), |name| format!("the type {name}"))?;
    refuse_repeats(protocols.iter().map(|it| (it.name, it.line)), |name| format!("the protocol {name}"))?;
    refuse_repeats(protocols.iter().map(|it| (it.tag, it.line)), |tag| format!("the protocol tag {tag}"))?;
    for TypeText { full_name, fields, .. } in &mut types {
        refuse_repeats(fields.iter().map(|it| (it.name, it.line)), |name| format!("the field {full_name}.{name}"))?;
        refuse_repeats(fields.iter().map(|it| (it.tag, it.line)), |tag| format!("the tag {tag} of {full_name}"))?;
        fields.sort_by_key(|field| field.tag);
    }
    if let ([], [first, ..]) = (&types[..], &protocols[..]) {
        return mistake(first.line, "a schema with protocols needs at least one type");
    }
    types.sort_by(|a, b| a.full_name.cmp(&b.full_name));
    protocols.sort_by_key(|protocol| protocol.tag);

    let names = Names::of(&types);
    let schema = Schema {
        types: types.iter().map(|text| names.structure(text)).collect::<Result<_, _>>()?,
        protocols: protocols.iter().map(|text| names.protocol(text)).collect::<Result<_, _>>()?,
    };
    let fields = schema.types.iter().flat_map(|owner| &owner.fields);
    for (field, text) in fields.zip(types.iter().flat_map(|owner| &owner.fields)) {
        schema.key_of(field).or_else(|problem| mistake(text.line, format!("{}: {problem}", field.name)))?;
    }
    Ok(schema)
}

/// Each item is what must be unique, and its line.
fn refuse_repeats<K: Hash + Eq + Copy>(
    items: impl Iterator<Item = (K, usize)>,
    describe: impl Fn(K) -> String,
) -> Result<(), Mistake> {
    let mut lines = HashMap::new();
    for (key, line) in items {
        if let Some(first) = lines.insert(key, line) {
            return mistake(line, format!("{} is already declared on line {first}", describe(key)));
        }
    }
    Ok(())
}

struct Names<'a> {
    positions: HashMap<&'a str, u16>,
    /// By a type's position and a field's name.
    tags: HashMap<(u16, &'a str), u16>,
}

impl<'a> Names<'a> {
    fn of(types: &'a [TypeText]) -> Names<'a> {
        let mut names = Names { positions: HashMap::new(), tags: HashMap::new() };
        for (position, text) in (0..).zip(types) {
            names.positions.insert(&text.full_name, position);
            names.tags.extend(text.fields.iter().map(|field| ((position, field.name), field.tag)));
        }
        names
    }

    /// Looks in `scope`, then in each scope around it.
    fn find(&self, scope: &str, name: &str) -> Option<u16> {
        let scopes = iter::successors(Some(scope), |scope| Some(scope.rsplit_once('.')?.0));
        let mut candidates = scopes.map(|scope| format!("{scope}.{name}")).chain([name.into()]);
        candidates.find_map(|full_name| self.positions.get(&*full_name).copied())
    }

    fn structure(&self, text: &TypeText) -> Result<Type, Mistake> {
        let fields = text.fields.iter().map(|field| self.field(&text.full_name, field)).collect::<Result<_, _>>()?;
        Ok(Type { name: text.full_name.clone(), fields })
    }

    fn field(&self, scope: &str, text: &FieldText) -> Result<Field, Mistake> {
        let &FieldText { line, name, tag, is_array, type_name, argument } = text;
        let kind = match (type_name, argument) {
            ("integer", None | Some("")) => Kind::Integer,
            ("integer", Some(places)) => match places.parse() {
                Ok(places @ 0..=MAX_PLACES) => Kind::Decimal(places),
                _ => return mistake(line, format!("{name}: an integer has 0 to {MAX_PLACES} decimals, not {places}")),
            },
            ("boolean", _) => Kind::Boolean,
            ("string", _) => Kind::String,
            ("binary", _) => Kind::Binary,
            ("double", _) => Kind::Double,
            _ => match self.find(scope, type_name) {
                Some(position) => Kind::Struct(position),
                None => return mistake(line, format!("{name}: there is no type {type_name}")),
            },
        };
        let shape = match (kind, argument) {
            (Kind::Decimal(_), _) | (_, None) if is_array => Shape::Array,
            (_, Some("")) if is_array => Shape::Map,
            (Kind::Struct(position), Some(key)) if is_array => match self.tags.get(&(position, key)) {
                Some(&tag) => Shape::Indexed(tag),
                None => return mistake(line, format!("{name}: {type_name} has no field {key}")),
            },
            (Kind::Decimal(_) | Kind::Struct(_), _) => Shape::Single,
            (_, Some(argument)) if is_array || argument.starts_with(|first: char| first.is_ascii_digit()) => {
                return mistake(line, format!("{name}: {type_name} cannot take ({argument})"));
            }
            _ => Shape::Single,
        };
        Ok(Field { name: name.into(), tag, kind, shape })
    }

    fn protocol(&self, text: &ProtocolText) -> Result<Protocol, Mistake> {
        let position = |part: &Option<(usize, String)>| match part {
            Some((line, name)) if name != "nil" => match self.positions.get(&**name) {
                Some(&position) => Ok(Some(position)),
                None => mistake(*line, format!("{}: there is no type {name}", text.name)),
            },
            _ => Ok(None),
        };
        let (request, response) = (position(&text.request)?, position(&text.response)?);
        let confirm = text.response.is_some() && response.is_none();
        Ok(Protocol { name: text.name.into(), tag: text.tag, request, response, confirm })
    }
}
