//! Parameters as fields of a form, and back. A password is never put in a page.

mod field;
mod posted;
mod view;

pub use field::{Earlier, Fields};
pub use posted::Posted;
pub use view::{controls, list, once};

#[cfg(test)]
mod tests;
