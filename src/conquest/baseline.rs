//! The solver that vici is measured against: what a good programmer writes first.
//!
//! ```
//! let mut verdicts = Vec::new();
//! vici::conquest::baseline::plain_solver("1 5\nA 5\nD 0\n", &mut verdicts)?;
//! assert_eq!(verdicts, b"VICTORY\n");
//! # Ok::<(), std::io::Error>(())
//! ```

use std::io::{self, BufWriter, Write};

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
        let rounds = number(Some(first))?;
        let health = number(words.next())?;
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
    let mut player_health = health;
    let mut enemy_health = health;
    for (round, (&(attacks, damage), &(enemy_attacks, enemy_damage))) in
        player.iter().zip(enemy).enumerate()
    {
        if attacks && (round == 0 || enemy[round - 1].0) {
            enemy_health = enemy_health.wrapping_sub(damage);
        } else if !attacks && !enemy_attacks {
            player_health = player_health.wrapping_sub(damage);
        }
        if player_health > 0 && enemy_health > 0 {
            if enemy_attacks && attacks {
                player_health = player_health.wrapping_sub(enemy_damage);
            } else if !enemy_attacks && !player.get(round + 1).is_some_and(|next| next.0) {
                enemy_health = enemy_health.wrapping_sub(enemy_damage);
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
