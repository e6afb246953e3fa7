//! A fight, turn by turn.

use std::io::{self, IsTerminal, Write};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use vici::conquest::{Effect, Fight, Side, Turn, Verdict};

use super::plural::counted;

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

    /// Bars on a terminal, and colour too unless `NO_COLOR` or its kin say otherwise.
    pub fn of_stdout() -> Self {
        let colour = AutoStream::choice(&io::stdout()) != ColorChoice::Never;
        Self { colour, bars: io::stdout().is_terminal() }
    }

    pub fn paint(self, style: Style, text: &str) -> String {
        if self.colour { format!("{style}{text}{style:#}") } else { text.into() }
    }
}

pub fn write(out: &mut impl Write, title: &str, fight: &Fight, look: Look) -> io::Result<()> {
    let (rounds, health, outcome) = (fight.player().len(), fight.health(), fight.decide());
    let heading = format!("{title}: {}, health {health}", counted(rounds, "round"));
    writeln!(out, "{}", look.paint(Style::new().bold(), &heading))?;

    let most_damage = fight.turns().map(|turn| turn.action.damage()).max().unwrap_or(0);
    let round_width = rounds.to_string().len().max("round".len());
    let action_width = (most_damage.to_string().len() + 2).max("action".len());
    let number_width = (health.max(most_damage).to_string().len() + 1).max(if look.bars {
        0
    } else {
        "player".len()
    });
    let health_width = number_width + if look.bars { BAR + 1 } else { 0 };
    writeln!(
        out,
        "  {:>round_width$}  side    {:action_width$}  {:>health_width$}  {:>health_width$}  what happened",
        "round", "action", "player", "enemy"
    )?;

    let gauge = |left: i64| {
        let number = format!("{left:>number_width$}");
        if look.bars { format!("{number} {}", bar(left, health, look)) } else { number }
    };
    for turn in fight.turns() {
        let is_last = turn.player_health <= 0 || turn.enemy_health <= 0;
        let (mark, style) = match turn.effect {
            _ if is_last => (">", Style::new().bold()),
            Effect::Hit | Effect::Stumbled => (" ", Style::new()),
            Effect::Missed | Effect::Dodged => (" ", Style::new().dimmed()),
        };
        let (round, side, action) = (turn.round, side_name(turn.side), turn.action.to_string());
        writeln!(
            out,
            "{}  {}  {}  {}",
            look.paint(
                style,
                &format!("{mark} {round:>round_width$}  {side:6}  {action:action_width$}")
            ),
            gauge(turn.player_health),
            gauge(turn.enemy_health),
            look.paint(style, &story(&turn, rounds as u64)),
        )?;
    }

    let (style, how) = match outcome.verdict {
        Verdict::Victory => (GOOD, "the enemy falls in"),
        Verdict::Defeat => (BAD, "the player falls in"),
        Verdict::Tie => (NEUTRAL, "both still stand after"),
    };
    let verdict = look.paint(style.bold(), outcome.verdict.as_str());
    let (round, player, enemy) = (outcome.round, outcome.player_health, outcome.enemy_health);
    writeln!(out, "{verdict}: {how} round {round}, player {player}, enemy {enemy}")
}

fn side_name(side: Side) -> &'static str {
    if side == Side::Player { "player" } else { "enemy" }
}

fn story(turn: &Turn, rounds: u64) -> String {
    let (side, damage) = (side_name(turn.side), turn.action.damage());
    let other = side_name(if turn.side == Side::Player { Side::Enemy } else { Side::Player });
    match turn.effect {
        Effect::Hit => format!("hits: {other} loses {damage}"),
        Effect::Missed => format!("misses: {other} just dodged"),
        Effect::Dodged => format!("works: {other} attacks next"),
        Effect::Stumbled if turn.side == Side::Enemy && turn.round == rounds => {
            format!("fails, nothing follows: {side} loses {damage}")
        }
        Effect::Stumbled => format!("fails, a dodge follows: {side} loses {damage}"),
    }
}

/// Any health at all shows as at least one cell.
fn bar(left: i64, health: u64, look: Look) -> String {
    let full =
        (u128::from(left.max(0).cast_unsigned()) * BAR as u128).div_ceil(health.into()) as usize;
    let style = match full {
        0..=2 => BAD,
        3..=5 => NEUTRAL,
        _ => GOOD,
    };
    look.paint(style, &"█".repeat(full))
        + &look.paint(Style::new().dimmed(), &"░".repeat(BAR - full))
}
