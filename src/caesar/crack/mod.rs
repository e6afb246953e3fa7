//! Finds the shift of a text in English, German, French or Spanish.
//!
//! ```
//! use vici::{Input, caesar::crack::{Crack, Language}};
//!
//! let ranking = Crack::new().rank(Input::from_bytes(b"Wkh glh lv fdvw, dqg zh furvv wrqljkw"))?;
//! assert_eq!((ranking.best().key, ranking.best().language), (3, Language::English));
//! assert!(ranking.is_sure());
//! # Ok::<(), vici::Error>(())
//! ```

mod crib;
mod evidence;
mod language;
mod ranking;
mod runs;
mod search;
mod survey;
#[cfg(test)]
mod tests;

pub use language::Language;
pub use ranking::{Candidate, Ranking};
pub use search::Crack;
