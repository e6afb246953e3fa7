//! A fight, turn by turn.

use std::io::{self, IsTerminal, Write};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use vici::conquest::{Effect, Fight, Outcome, Side, Turn, Verdict};

use super::counted;

const BAR: usize = 10;
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const NEUTRAL: Style = AnsiColor::Yellow.on_default();

/// How much a terminal adds to plain text.
#[derive(Clone, Copy)]
pub struct Look {
    colour: bool,
    bars: bool,
}

impl Look {
    pub const PLAIN: Self = Self { colour: false, bars: false };

    /// Bars on a terminal, and colour too unless `NO_COLOR` or a similar variable is set.
    pub fn for_stdout() -> Self {
        let colour = AutoStream::choice(&io::stdout()) != ColorChoice::Never;
        Self { colour, bars: io::stdout().is_terminal() }
    }

    pub fn paint(self, style: Style, text: &str) -> String {
        if self.colour { format!("{style}{text}{style:#}") } else { text.into() }
    }
}

pub fn write(out: &mut dyn Write, title: &str, fight: &Fight, look: Look) -> io::Result<()> {
    let rounds = fight.player().len();
    let health = fight.health();
    let heading = format!("{title}: {}, health {health}", counted(rounds, "round"));
    writeln!(out, "{}", look.paint(Style::new().bold(), &heading))?;

    let most_damage = fight.turns().map(|turn| turn.action.damage()).max().unwrap_or(0);
    let round_width = rounds.to_string().len().max("round".len());
    let action_width = (most_damage.to_string().len() + 2).max("action".len());
    let number_width = health.max(most_damage).to_string().len() + 1;
    let width = if look.bars { number_width + 1 + BAR } else { number_width.max("player".len()) };
    let left = format!("  {:>round_width$}  side    {:action_width$}", "round", "action");
    writeln!(out, "{left}  {:>width$}  {:>width$}  what happened", "player", "enemy")?;

    let health_cell = |remaining: i64| match look.bars {
        true => format!("{remaining:>number_width$} {}", bar(remaining, health, look)),
        false => format!("{remaining:>width$}"),
    };
    for turn in fight.turns() {
        let is_last = turn.player_health <= 0 || turn.enemy_health <= 0;
        let (mark, style) = match turn.effect {
            _ if is_last => (">", Style::new().bold()),
            Effect::Hit | Effect::Stumbled => (" ", Style::new()),
            Effect::Missed | Effect::Dodged => (" ", Style::new().dimmed()),
        };
        let Turn { round, side, action, .. } = turn;
        let action = format!("{side:6}  {:action_width$}", action.to_string());
        let left = look.paint(style, &format!("{mark} {round:>round_width$}  {action}"));
        let [player, enemy] = [turn.player_health, turn.enemy_health].map(health_cell);
        let effect = look.paint(style, &describe_effect(&turn, rounds as u64));
        writeln!(out, "{left}  {player}  {enemy}  {effect}")?;
    }

    let Outcome { verdict, round, player_health, enemy_health, .. } = fight.decide();
    let (style, ending) = match verdict {
        Verdict::Victory => (GOOD, "the enemy falls in"),
        Verdict::Defeat => (BAD, "the player falls in"),
        Verdict::Tie => (NEUTRAL, "both still stand after"),
    };
    let verdict = look.paint(style.bold(), verdict.as_str());
    writeln!(out, "{verdict}: {ending} round {round}, player {player_health}, enemy {enemy_health}")
}

fn describe_effect(turn: &Turn, rounds: u64) -> String {
    let damage = turn.action.damage();
    let side = turn.side;
    let other = if side == Side::Player { Side::Enemy } else { Side::Player };
    match turn.effect {
        Effect::Hit => format!("hits: {other} loses {damage}"),
        Effect::Missed => format!("misses: {other} just dodged"),
        Effect::Dodged => format!("works: {other} attacks next"),
        Effect::Stumbled if side == Side::Enemy && turn.round == rounds => {
            format!("fails, nothing follows: {side} loses {damage}")
        }
        Effect::Stumbled => format!("fails, a dodge follows: {side} loses {damage}"),
    }
}

/// Any health at all shows as at least one cell.
fn bar(remaining: i64, health: u64, look: Look) -> String {
    let full = (remaining.max(0) as u128 * BAR as u128).div_ceil(health.into()) as usize;
    let style = match full {
        0..=2 => BAD,
        3..=5 => NEUTRAL,
        _ => GOOD,
    };
    let empty = look.paint(Style::new().dimmed(), &"░".repeat(BAR - full));
    look.paint(style, &"█".repeat(full)) + &empty
}
