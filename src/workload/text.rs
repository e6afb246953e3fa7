//! Prose and Caesar cases.

use super::{Random, push_number};

const WORDS: &str = "the of and to a in that it was he with for as his on by at they from not but had \
    this were which their all when there army river camp night road bridge legion winter city \
    general letter enemy morning hill forest gate ship harbour grain message council province \
    marched crossed built waited ordered wrote gathered followed returned promised seized judged \
    quickly quietly never already beyond across before against between under next six dozen \
    great small long old young narrow frozen heavy lazy exact loyal anxious just very many every";

pub(super) fn words() -> Vec<&'static str> {
    WORDS.split(' ').collect()
}

/// The smaller of two draws favours the common words, which come first.
fn word<'w>(words: &[&'w str], random: &mut Random) -> &'w [u8] {
    let mut draw = || random.range(0..=words.len() as u64 - 1) as usize;
    words[draw().min(draw())].as_bytes()
}

pub(super) fn prose(block: &mut Vec<u8>, len: usize, random: &mut Random) {
    let words = words();
    let (mut line_start, mut capital) = (0, true);
    while block.len() < len {
        let start = block.len();
        block.extend_from_slice(word(&words, random));
        let roll = random.range(0..=31);
        if capital || roll == 0 {
            block[start].make_ascii_uppercase();
        }
        capital = roll >= 29;
        block.extend(if capital { Some(b'.') } else { (roll >= 27).then_some(b',') });
        let wraps = block.len() - line_start > 70;
        block.push(if wraps { b'\n' } else { b' ' });
        line_start = if wraps { block.len() } else { line_start };
    }
    block.truncate(len - 1);
    block.push(b'\n');
}

pub(super) fn case(block: &mut Vec<u8>, random: &mut Random) {
    const SYMBOLS: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ            ";
    push_number(block, random.range(1..=25), b' ');
    let longest = (1 << random.range(1..=13)).min(8000);
    block.extend((0..random.range(1..=longest)).map(|_| SYMBOLS[random.range(0..=63) as usize]));
    block.push(b'\n');
}

pub(super) fn short_case(block: &mut Vec<u8>, words: &[&str], random: &mut Random) {
    push_number(block, random.range(1..=25), b' ');
    let start = block.len();
    for left in (0..random.range(1..=8)).rev() {
        block.extend_from_slice(word(words, random));
        block.push(if left > 0 { b' ' } else { b'\n' });
    }
    block[start].make_ascii_uppercase();
}
