//! Conquest cases.

use std::ops::RangeInclusive;

use super::{Random, push_number};

pub(super) fn uniform(block: &mut Vec<u8>, random: &mut Random) {
    fight(block, 1..=1000, 1..=1000, 1000, random);
}

pub(super) fn long(block: &mut Vec<u8>, random: &mut Random) {
    fight(block, 500..=1000, 500..=1000, 3, random);
}

pub(super) fn tiny(block: &mut Vec<u8>, random: &mut Random) {
    fight(block, 1..=8, 1..=30, 12, random);
}

pub(super) fn untidy(block: &mut Vec<u8>, random: &mut Random) {
    const AROUND: [&[u8]; 8] = [b"", b"", b"", b"", b" ", b" ", b"\t", b"  "];
    const BETWEEN: [&[u8]; 8] = [b" ", b" ", b" ", b"\t", b"\t", b"  ", b" \t", b"      "];
    let mut tidy = Vec::new();
    uniform(&mut tidy, random);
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

pub(super) fn wide(block: &mut Vec<u8>, random: &mut Random) {
    let rounds = random.range(1..=1000);
    header(block, rounds, random.range(1..=10_u64.pow(12)));
    for _ in 0..2 * rounds {
        let least = 10_u64.pow(random.range(6..=9) as u32);
        action(block, least..=10 * least - 1, random);
    }
}

fn fight(
    block: &mut Vec<u8>,
    rounds: RangeInclusive<u64>,
    health: RangeInclusive<u64>,
    most_damage: u64,
    random: &mut Random,
) {
    let rounds = random.range(rounds);
    header(block, rounds, random.range(health));
    actions(block, 2 * rounds, most_damage, random);
}

pub(super) fn header(block: &mut Vec<u8>, rounds: u64, health: u64) {
    push_number(block, rounds, b' ');
    push_number(block, health, b'\n');
}

pub(super) fn actions(block: &mut Vec<u8>, count: u64, most_damage: u64, random: &mut Random) {
    for _ in 0..count {
        action(block, 0..=most_damage, random);
    }
}

/// One draw gives both the letter and the damage.
fn action(block: &mut Vec<u8>, damage: RangeInclusive<u64>, random: &mut Random) {
    let draw = random.range(2 * damage.start()..=2 * damage.end() + 1);
    block.extend_from_slice([b"A ", b"D "][(draw % 2) as usize]);
    push_number(block, draw / 2, b'\n');
}
