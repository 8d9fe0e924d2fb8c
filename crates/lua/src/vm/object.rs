//! Rust values that Lua owns.

use std::any::TypeId;
use std::cell::RefCell;
use std::ffi::CStr;

use mlua::ffi;

use super::stack::api;
use super::{Function, Stack, entry, sys};

/// A Rust value that lives in a userdata, and is dropped when that is collected.
pub trait Object: Default + Send + 'static {
    /// The type's name in errors. It must be unique.
    const NAME: &'static CStr;
    /// What calling the object runs, with the object as the first argument.
    const CALL: Option<Function> = None;
}

/// Empty once finalized, since Lua code can keep or resurrect the userdata.
type Slot<T> = RefCell<Option<T>>;

/// An object's userdata. The type is in it, since finding the metatable by name costs more than most methods do.
#[repr(C)]
struct Labelled<T> {
    kind: TypeId,
    slot: Slot<T>,
}

impl Stack {
    /// Pushes a new object, and gives 1.
    pub fn push_object<T: Object>(self) -> i32 {
        const { assert!(align_of::<Labelled<T>>() <= 8, "Lua aligns userdata no further") };
        if api!(self.ffi::luaL_newmetatable(T::NAME.as_ptr())) != 0 {
            self.set_field(c"__metatable", false);
            self.set_field(c"__gc", entry(finalize::<T>));
            self.set_field(c"__call", T::CALL);
        }
        let block = api!(self.sys::sky_newobject(size_of::<Labelled<T>>()));
        let object = Labelled { kind: TypeId::of::<T>(), slot: RefCell::new(Some(T::default())) };
        // SAFETY: the block is new, and of the right size and alignment.
        unsafe { block.cast::<Labelled<T>>().write(object) };
        self.insert(-2);
        api!(self.ffi::lua_setmetatable(-2));
        1
    }

    /// The object that an argument must be.
    pub fn check_object<'a, T: Object>(self, index: i32) -> ObjectRef<'a, T> {
        let slot = slot::<T>(self, index);
        if slot.borrow().is_none() {
            self.bad_argument(index, c"already collected");
        }
        ObjectRef(slot)
    }
}

fn slot<'a, T: Object>(stack: Stack, index: i32) -> &'a Slot<T> {
    let object = api!(stack.sys::sky_toobject(index));
    // SAFETY: only `push_object` makes such a userdata, and it starts each with the type of the rest.
    unsafe {
        if object.cast::<TypeId>().as_ref() == Some(&TypeId::of::<T>()) {
            return &(*object.cast::<Labelled<T>>()).slot;
        }
    }
    api!(stack.sys::luaL_typeerror(index, T::NAME.as_ptr()))
}

fn finalize<T: Object>(stack: Stack) -> i32 {
    slot::<T>(stack, 1).take();
    0
}

/// An object that is on the stack.
pub struct ObjectRef<'a, T>(&'a Slot<T>);

impl<T: Object> ObjectRef<'_, T> {
    /// `act` must not call Lua.
    pub fn with<R>(&self, act: impl FnOnce(&mut T) -> R) -> R {
        act(self.0.borrow_mut().get_or_insert_default())
    }
}
