//! The schemas that the node has loaded.
//!
//! Lua code holds schemas and types as light userdata, passes them between services, and never says when the last use
//! is over. So those are numbers, which are checked at each use, and a schema is never freed. Equal schemas are loaded
//! once, however many agents ask.

use std::collections::{BTreeMap, HashMap};
use std::ffi::c_void;
use std::ptr;
use std::sync::OnceLock;

use parking_lot::Mutex;
use skyloom_lua::Name;

use super::compiled;
use super::schema::{Field, Protocol, Schema};

const PAGE: usize = 256;
const MAX_SCHEMAS: usize = PAGE * PAGE;
/// Of all their compiled forms.
const MAX_TOTAL_SIZE: usize = 256 << 20;
/// The upper half of a handle, so that a stray pointer is not taken for one.
const HANDLE_MARK: usize = 0x7370_726f;
/// A handle's lowest 16 bits are a type's position, or this for the schema itself.
const WHOLE_SCHEMA: u16 = u16::MAX;

/// Read without a lock.
static PAGES: [OnceLock<Box<[OnceLock<&Loaded>]>>; PAGE] = [const { OnceLock::new() }; PAGE];
static KNOWN: Mutex<Known> = Mutex::new(Known { by_bytes: BTreeMap::new(), total_size: 0 });

struct Known {
    by_bytes: BTreeMap<Box<[u8]>, &'static Loaded>,
    total_size: usize,
}

/// A schema, made ready for Lua.
pub struct Loaded {
    pub schema: &'static Schema,
    number: usize,
    layouts: Vec<Layout>,
    type_positions: HashMap<&'static [u8], u16>,
    protocols: HashMap<&'static [u8], &'static Protocol>,
}

/// A type, made ready for Lua.
pub struct Layout {
    pub name: &'static str,
    pub fields: &'static [Field],
    /// One for each field.
    pub keys: Vec<Name>,
    pub max_slots: usize,
}

pub fn load(bytes: &[u8]) -> Result<&'static Loaded, String> {
    let mut known = KNOWN.lock();
    if let Some(loaded) = known.by_bytes.get(bytes) {
        return Ok(loaded);
    }
    let (schema, number) = (compiled::read(bytes)?, known.by_bytes.len());
    if number == MAX_SCHEMAS || known.total_size + bytes.len() > MAX_TOTAL_SIZE {
        return Err(format!("the node holds at most {MAX_SCHEMAS} different schemas, of {} MiB", MAX_TOTAL_SIZE >> 20));
    }
    let page = PAGES[number / PAGE].get_or_init(|| vec![OnceLock::new(); PAGE].into());
    let loaded = *page[number % PAGE].get_or_init(|| Box::leak(Box::new(Loaded::new(schema, number))));
    known.by_bytes.insert(bytes.into(), loaded);
    known.total_size += bytes.len();
    Ok(loaded)
}

#[inline]
fn split_handle(handle: usize) -> Option<(&'static Loaded, u16)> {
    let number = (handle >> 16) ^ (HANDLE_MARK << 16);
    Some((PAGES.get(number / PAGE)?.get()?[number % PAGE].get()?, handle as u16))
}

pub fn find_schema(handle: usize) -> Option<&'static Loaded> {
    split_handle(handle).and_then(|(loaded, position)| (position == WHOLE_SCHEMA).then_some(loaded))
}

#[inline]
pub fn find_type(handle: usize) -> Option<(&'static Loaded, &'static Layout)> {
    let (loaded, position) = split_handle(handle)?;
    Some((loaded, loaded.layouts.get(usize::from(position))?))
}

impl Loaded {
    fn new(schema: Schema, number: usize) -> Loaded {
        let schema: &'static Schema = Box::leak(Box::new(schema));
        let layouts = schema.types.iter().map(|it| Layout {
            name: &it.name,
            fields: &it.fields,
            keys: it.fields.iter().map(|field| Name::new(&field.name)).collect(),
            max_slots: it.max_slots(),
        });
        Loaded {
            schema,
            number,
            layouts: layouts.collect(),
            type_positions: schema.types.iter().map(|it| it.name.as_bytes()).zip(0..).collect(),
            protocols: schema.protocols.iter().map(|it| (it.name.as_bytes(), it)).collect(),
        }
    }

    pub fn handle(&self) -> *mut c_void {
        self.type_handle(WHOLE_SCHEMA)
    }

    pub fn type_handle(&self, position: u16) -> *mut c_void {
        ptr::without_provenance_mut(HANDLE_MARK << 32 | self.number << 16 | usize::from(position))
    }

    #[inline]
    pub fn layout(&self, position: impl Into<usize>) -> &Layout {
        &self.layouts[position.into()]
    }

    pub fn type_named(&self, name: &[u8]) -> Option<u16> {
        self.type_positions.get(name).copied()
    }

    pub fn protocol_named(&self, name: &[u8]) -> Option<&'static Protocol> {
        self.protocols.get(name).copied()
    }

    pub fn protocol_tagged(&self, tag: i64) -> Option<&'static Protocol> {
        let protocols = &self.schema.protocols;
        protocols.binary_search_by_key(&tag, |protocol| protocol.tag.into()).ok().map(|position| &protocols[position])
    }
}
