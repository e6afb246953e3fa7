//! The code that vici is measured against: what a good programmer writes first.

use std::io::{self, BufWriter, Write};

const LOWER: &[u8; 26] = b"abcdefghijklmnopqrstuvwxyz";
const UPPER: &[u8; 26] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ";

/// Shifts by character-code arithmetic. `places` is below 26 here and in the other three.
#[inline(never)]
pub fn arithmetic(places: u8, from: &[u8], to: &mut [u8]) {
    for (to, &byte) in to.iter_mut().zip(from) {
        *to = match byte {
            b'a'..=b'z' => (byte - b'a' + places) % 26 + b'a',
            b'A'..=b'Z' => (byte - b'A' + places) % 26 + b'A',
            _ => byte,
        };
    }
}

/// Shifts by searching the alphabet for each letter.
#[inline(never)]
pub fn search(places: u8, from: &[u8], to: &mut [u8]) {
    for (to, &byte) in to.iter_mut().zip(from) {
        let alphabet = if byte.is_ascii_uppercase() { UPPER } else { LOWER };
        let found = alphabet.iter().position(|&letter| letter == byte);
        *to = found.map_or(byte, |at| alphabet[(at + usize::from(places)) % 26]);
    }
}

/// Shifts by a lookup in the alphabet written twice, which needs no remainder.
#[inline(never)]
pub fn doubled(places: u8, from: &[u8], to: &mut [u8]) {
    let (lower, upper) = ([*LOWER; 2], [*UPPER; 2]);
    for (to, &byte) in to.iter_mut().zip(from) {
        *to = match byte {
            b'a'..=b'z' => lower.as_flattened()[usize::from(byte - b'a' + places)],
            b'A'..=b'Z' => upper.as_flattened()[usize::from(byte - b'A' + places)],
            _ => byte,
        };
    }
}

/// Shifts through a table of all 256 bytes, as `tr` does.
#[inline(never)]
pub fn table(places: u8, from: &[u8], to: &mut [u8]) {
    let mut table = [0; 256];
    arithmetic(places, &std::array::from_fn::<u8, 256, _>(|byte| byte as u8), &mut table);
    for (to, &byte) in to.iter_mut().zip(from) {
        *to = table[usize::from(byte)];
    }
}

/// Decides a conquest batch on one thread: split, parse, simulate, buffered output.
///
/// # Errors
///
/// If the input is malformed or the output fails.
pub fn plain_solver(input: &str, output: impl Write) -> io::Result<()> {
    let malformed = || io::Error::from(io::ErrorKind::InvalidData);
    let number =
        |word: Option<&str>| word.and_then(|word| word.parse::<i64>().ok()).ok_or_else(malformed);
    let mut output = BufWriter::new(output);
    let mut words = input.split_ascii_whitespace();
    let mut actions = Vec::new();
    while let Some(first) = words.next() {
        let (rounds, health) = (number(Some(first))?, number(words.next())?);
        actions.clear();
        for _ in 0..rounds.saturating_mul(2) {
            actions.push((words.next() == Some("A"), number(words.next())?));
        }
        let (player, enemy) = actions.split_at(actions.len() / 2);
        output.write_all(plain_fight(health, player, enemy))?;
    }
    output.flush()
}

/// An action is whether it attacks, and its damage.
fn plain_fight(health: i64, player: &[(bool, i64)], enemy: &[(bool, i64)]) -> &'static [u8] {
    let (mut player_health, mut enemy_health) = (health, health);
    for (round, (&(attacks, damage), &(enemy_attacks, enemy_damage))) in
        player.iter().zip(enemy).enumerate()
    {
        if attacks && (round == 0 || enemy[round - 1].0) {
            enemy_health -= damage;
        } else if !attacks && !enemy_attacks {
            player_health -= damage;
        }
        if player_health > 0 && enemy_health > 0 {
            if enemy_attacks && attacks {
                player_health -= enemy_damage;
            } else if !enemy_attacks && !player.get(round + 1).is_some_and(|next| next.0) {
                enemy_health -= enemy_damage;
            }
        }
        if enemy_health <= 0 {
            return b"VICTORY\n";
        } else if player_health <= 0 {
            return b"DEFEAT\n";
        }
    }
    b"TIE\n"
}
