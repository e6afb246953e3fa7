//! The generators of prose, Caesar cases and fights. Each appends to a block.

use std::ops::RangeInclusive;

use super::random::Random;

pub(super) const WORDS: &str = "the of and to a in that it was he with for as his on by at they from not but had \
    this were which their all when there army river camp night road bridge legion winter city \
    general letter enemy morning hill forest gate ship harbour grain message council province \
    marched crossed built waited ordered wrote gathered followed returned promised seized judged \
    quickly quietly never already beyond across before against between under next six dozen \
    great small long old young narrow frozen heavy lazy exact loyal anxious just very many every";

/// The smaller of two draws favours the common words, which come first.
fn word<'w>(words: &[&'w str], random: &mut Random) -> &'w [u8] {
    let mut draw = || random.range(0..=words.len() as u64 - 1) as usize;
    words[draw().min(draw())].as_bytes()
}

pub(super) fn prose(block: &mut Vec<u8>, len: usize, words: &[&str], random: &mut Random) {
    let mut line_start = 0;
    let mut starts_sentence = true;
    while block.len() < len {
        let start = block.len();
        block.extend_from_slice(word(words, random));
        let roll = random.range(0..=31);
        if starts_sentence || roll == 0 {
            block[start].make_ascii_uppercase();
        }
        starts_sentence = roll >= 29;
        if roll >= 27 {
            block.push(if starts_sentence { b'.' } else { b',' });
        }
        let wraps = block.len() - line_start > 70;
        block.push(if wraps { b'\n' } else { b' ' });
        line_start = if wraps { block.len() } else { line_start };
    }
    block.truncate(len - 1);
    block.push(b'\n');
}

pub(super) fn caesar_case(block: &mut Vec<u8>, random: &mut Random) {
    const SYMBOLS: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ            ";
    push_number(block, random.range(1..=25), b' ');
    let longest = (1 << random.range(1..=13)).min(8000);
    block.extend((0..random.range(1..=longest)).map(|_| SYMBOLS[random.range(0..=63) as usize]));
    block.push(b'\n');
}

pub(super) fn short_caesar_case(block: &mut Vec<u8>, words: &[&str], random: &mut Random) {
    push_number(block, random.range(1..=25), b' ');
    let start = block.len();
    for left in (0..random.range(1..=8)).rev() {
        block.extend_from_slice(word(words, random));
        block.push(if left > 0 { b' ' } else { b'\n' });
    }
    block[start].make_ascii_uppercase();
}

pub(super) fn fight(
    block: &mut Vec<u8>,
    rounds: RangeInclusive<u64>,
    health: RangeInclusive<u64>,
    max_damage: u64,
    random: &mut Random,
) {
    let rounds = random.range(rounds);
    header(block, rounds, random.range(health));
    actions(block, 2 * rounds, max_damage, random);
}

pub(super) fn untidy_fight(block: &mut Vec<u8>, random: &mut Random) {
    const AROUND: [&[u8]; 8] = [b"", b"", b"", b"", b" ", b" ", b"\t", b"  "];
    const BETWEEN: [&[u8]; 8] = [b" ", b" ", b" ", b"\t", b"\t", b"  ", b" \t", b"      "];
    let mut tidy = Vec::new();
    fight(&mut tidy, 1..=1000, 1..=1000, 1000, random);
    let mut draw = |blanks: [&'static [u8]; 8]| blanks[random.range(0..=7) as usize];
    for line in tidy.split_inclusive(|&byte| byte == b'\n') {
        block.extend_from_slice(draw(AROUND));
        for &byte in line {
            match byte {
                b' ' => block.extend_from_slice(draw(BETWEEN)),
                b'\n' => block.extend(draw(AROUND).iter().chain(b"\n")),
                _ => block.push(byte),
            }
        }
    }
}

pub(super) fn wide_fight(block: &mut Vec<u8>, random: &mut Random) {
    let rounds = random.range(1..=1000);
    header(block, rounds, random.range(1..=10_u64.pow(12)));
    for _ in 0..2 * rounds {
        let min = 10_u64.pow(random.range(6..=9) as u32);
        action(block, min..=10 * min - 1, random);
    }
}

pub(super) fn header(block: &mut Vec<u8>, rounds: u64, health: u64) {
    push_number(block, rounds, b' ');
    push_number(block, health, b'\n');
}

pub(super) fn actions(block: &mut Vec<u8>, count: u64, max_damage: u64, random: &mut Random) {
    for _ in 0..count {
        action(block, 0..=max_damage, random);
    }
}

/// One draw gives both the letter and the damage.
fn action(block: &mut Vec<u8>, damage: RangeInclusive<u64>, random: &mut Random) {
    let draw = random.range(2 * damage.start()..=2 * damage.end() + 1);
    block.extend_from_slice([b"A ", b"D "][(draw % 2) as usize]);
    push_number(block, draw / 2, b'\n');
}

fn push_number(block: &mut Vec<u8>, number: u64, end: u8) {
    block.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
    block.push(end);
}
