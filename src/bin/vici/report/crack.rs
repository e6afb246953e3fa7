//! The keys that a text may have.

use vici::caesar::crack::{Candidate, Ranking};
use vici::escape;

const PREVIEW_CHARACTERS: usize = 50;

pub fn best_key(ranking: &Ranking) -> String {
    let doubt = if ranking.rests_on_crib() {
        ": not sure, as only the crib supports this key; if part of the text is plain, try without --crib"
    } else if ranking.is_mixed() {
        ": not sure, as parts of the text have different keys; --all lists their shares"
    } else if ranking.is_sure() {
        ""
    } else {
        ": not sure; --all lists the other keys"
    };
    let best @ Candidate { key, language, .. } = ranking.best();
    format!("key {key}, {language} ({}), confidence {}{doubt}", language.code(), percent(best))
}

pub fn all_keys(ranking: &Ranking) -> String {
    let mut list = String::new();
    for &candidate @ Candidate { key, language, .. } in ranking.candidates() {
        let text = String::from_utf8_lossy(&ranking.preview(candidate)).into_owned();
        let words: Vec<_> = text.split_whitespace().collect();
        let preview: String = words.join(" ").chars().take(PREVIEW_CHARACTERS).collect();
        let preview = escape::text(preview.as_bytes());
        list += &format!("{key}\t{}\t{}\t{preview}\n", language.code(), percent(candidate));
    }
    list
}

/// Rounded down, so that doubt never shows as 100%.
fn percent(candidate: Candidate) -> String {
    format!("{:.1}%", (candidate.confidence * 1000.0).floor() / 10.0)
}
