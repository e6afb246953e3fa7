//! The keys that a text may have.

use std::fmt::Write;

use vici::caesar::crack::{Candidate, Ranking};
use vici::escape;

const PREVIEW_CHARACTERS: usize = 50;

pub fn finding(ranking: &Ranking) -> String {
    let best = ranking.best();
    let doubt = match (ranking.rests_on_crib(), ranking.is_sure()) {
        (true, _) => {
            ": not sure, as only the crib supports this key; if part of the text is plain, try without --crib"
        }
        (false, true) => "",
        (false, false) => ": not sure; --all lists the other keys",
    };
    format!(
        "key {}, {} ({}), confidence {}{doubt}",
        best.key,
        best.language,
        best.language.code(),
        percent(best)
    )
}

pub fn list(ranking: &Ranking) -> String {
    let mut list = String::new();
    for &candidate in ranking.candidates() {
        let preview = ranking.preview(candidate);
        let words =
            String::from_utf8_lossy(&preview).split_whitespace().collect::<Vec<_>>().join(" ");
        let preview =
            escape::text(words.chars().take(PREVIEW_CHARACTERS).collect::<String>().as_bytes());
        let _ = writeln!(
            list,
            "{}\t{}\t{}\t{preview}",
            candidate.key,
            candidate.language.code(),
            percent(candidate)
        );
    }
    list
}

/// Rounded down, so that doubt never shows as 100%.
fn percent(candidate: Candidate) -> String {
    format!("{:.1}%", (candidate.confidence * 1000.0).floor() / 10.0)
}
