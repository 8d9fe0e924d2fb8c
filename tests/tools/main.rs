//! The commands that a developer or an operator runs beside a node.

mod reload;
#[path = "../support/mod.rs"]
mod support;

mod control;
mod site;
mod terminal;
mod top;
