//! The engine's report as a table or as a page.

mod grid;
mod html;
pub mod page;
mod sections;
pub mod terminal;
mod words;
