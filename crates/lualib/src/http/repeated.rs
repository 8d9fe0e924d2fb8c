//! Tables in which a key that comes again gathers its values in a list, as headers and queries do.

use skyloom_lua::{Stack, Type};

/// Pops a key, and gives it the value that `push_value` pushes in the table at the absolute index `table`.
pub fn add(stack: Stack, table: i32, push_value: impl FnOnce() -> i32) {
    stack.push_copy(-1);
    match stack.look_up(table) {
        Type::Nil => {
            stack.pop(1);
            push_value();
        }
        Type::Table => {
            let position = length(stack) + 1;
            push_value();
            stack.pop_into_item(-2, position);
        }
        _ => {
            stack.push_table(2, 0);
            stack.insert(-2);
            stack.pop_into_item(-2, 1);
            push_value();
            stack.pop_into_item(-2, 2);
        }
    }
    stack.pop_into_pair(table);
}

/// Of the list on top. It bisects, since a peer chooses how often a key repeats.
fn length(stack: Stack) -> i64 {
    let has = |position| {
        let found = stack.push_item(-1, position) != Type::Nil;
        stack.pop(1);
        found
    };
    (0..32).rev().fold(0, |length, bit| if has(length + (1 << bit)) { length + (1 << bit) } else { length })
}
