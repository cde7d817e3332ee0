//! Everything that loopdb knows about each language and its tools. An ecosystem is one folder here,
//! and one entry in [`ECOSYSTEMS`]. `docs/internals/adding-an-ecosystem.md` says how to add one.

pub mod row;
pub mod scratch;
pub mod setup;
pub mod source;
pub mod tooling;

mod c;
mod go;
mod jvm;
mod node;
mod php;
mod python;
mod ruby;
mod rust;

pub static ECOSYSTEMS: &[&row::Ecosystem] = &[
    &rust::ECOSYSTEM,
    &python::ECOSYSTEM,
    &node::ECOSYSTEM,
    &go::ECOSYSTEM,
    &jvm::ECOSYSTEM,
    &ruby::ECOSYSTEM,
    &php::ECOSYSTEM,
    &c::ECOSYSTEM,
];
