//! A count with its noun.

use std::fmt::Display;

/// Such as `1 case` or `2 cases`.
pub fn counted<N: Display + From<u8> + PartialEq>(count: N, noun: &str) -> String {
    format!("{count} {noun}{}", if count == N::from(1) { "" } else { "s" })
}
