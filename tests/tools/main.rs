//! The commands that a developer or an operator runs beside a node.

mod reload;
#[path = "../support/mod.rs"]
mod support;

mod control;
mod limits;
mod links;
mod metrics;
mod new;
mod packaging;
mod profile;
mod sampler;
mod site;
mod terminal;
mod testing;
mod top;
mod tutorial;
