//! The rules, turn by turn. This is the reference for the fast simulator.

use std::{fmt, str::FromStr};

use crate::{Error, Result};

/// The most rounds that a fight may have.
pub const MAX_ROUNDS: u64 = 100_000_000;
/// The most health, and the most damage of one action.
pub const MAX_VALUE: u64 = 1_000_000_000_000_000_000;

/// What a side does in its turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    /// Costs the opponent this much, unless the action just before it was a dodge.
    Attack(u64),
    /// Costs the dodger this much, unless the action just after it is an attack.
    Dodge(u64),
}

/// One of the two fighters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// The side that acts first in each round.
    Player,
    /// The side that acts second.
    Enemy,
}

/// What came of an action.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Effect {
    /// An attack cost the opponent its damage.
    Hit,
    /// An attack came just after a dodge, and nothing happened.
    Missed,
    /// A dodge came just before an attack, and nothing happened.
    Dodged,
    /// A dodge met no attack, and cost the dodger its damage.
    Stumbled,
}

/// How a fight ended for the player.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Verdict {
    /// The enemy fell first.
    Victory,
    /// The player fell first.
    Defeat,
    /// Both lasted to the end.
    Tie,
}

/// The end of a fight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Outcome {
    /// Who won.
    pub verdict: Verdict,
    /// The round of the last turn played, from 1. For a tie it is the last round.
    pub round: u64,
    /// What the player has left. The loser has 0 or less.
    pub player_health: i64,
    /// What the enemy has left.
    pub enemy_health: i64,
}

/// One turn of a fight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Turn {
    /// The round, from 1.
    pub round: u64,
    /// Who acted.
    pub side: Side,
    /// What they did.
    pub action: Action,
    /// What came of it.
    pub effect: Effect,
    /// The player's health after this turn.
    pub player_health: i64,
    /// The enemy's health after this turn.
    pub enemy_health: i64,
}

/// One case. It displays in the judge's format.
///
/// ```
/// use vici::conquest::{Action::{Attack, Dodge}, Fight, Verdict};
///
/// let player = vec![Attack(50), Dodge(10), Attack(100)];
/// let enemy = vec![Attack(90), Dodge(0), Attack(0)];
/// let outcome = Fight::new(100, player, enemy)?.decide();
/// assert_eq!((outcome.verdict, outcome.round), (Verdict::Defeat, 2));
/// assert_eq!((outcome.player_health, outcome.enemy_health), (0, 50));
/// # Ok::<(), vici::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fight {
    pub(super) health: u64,
    /// The player's actions, then as many of the enemy's.
    pub(super) actions: Vec<Action>,
}

impl Fight {
    /// A fight in which both sides start with `health`.
    ///
    /// # Errors
    ///
    /// [`Error::Argument`] unless both sides have the same number of actions, from 1 to
    /// [`MAX_ROUNDS`], the health is at least 1, and no value is past [`MAX_VALUE`].
    pub fn new(health: u64, player: Vec<Action>, enemy: Vec<Action>) -> Result<Self> {
        let fault = if player.len() != enemy.len() {
            "both sides need the same number of actions"
        } else if !(1..=MAX_ROUNDS).contains(&(player.len() as u64)) {
            "a fight has 1 to 10^8 rounds"
        } else if !(1..=MAX_VALUE).contains(&health) {
            "health is from 1 to 10^18"
        } else if player.iter().chain(&enemy).any(|action| action.damage() > MAX_VALUE) {
            "damage is from 0 to 10^18"
        } else {
            let mut actions = player;
            actions.extend(enemy);
            return Ok(Self { health, actions });
        };
        Err(Error::Argument(fault.into()))
    }

    /// What both sides start with.
    pub fn health(&self) -> u64 {
        self.health
    }

    /// The player's actions, one a round.
    pub fn player(&self) -> &[Action] {
        &self.actions[..self.actions.len() / 2]
    }

    /// The enemy's actions, one a round.
    pub fn enemy(&self) -> &[Action] {
        &self.actions[self.actions.len() / 2..]
    }

    /// The turns that are played: all of them, or up to the one in which a side falls.
    pub fn turns(&self) -> impl Iterator<Item = Turn> {
        let action_at =
            |turn: usize| [self.player(), self.enemy()][turn % 2].get(turn / 2).copied();
        // No sum can wrap: a health is positive before each loss, and both are at most 10^18.
        let mut health = [self.health as i64; 2];
        (0..).map_while(move |turn: usize| {
            let action = action_at(turn).filter(|_| health[0] > 0 && health[1] > 0)?;
            let before = turn.checked_sub(1).and_then(action_at);
            let effect = match (before, action, action_at(turn + 1)) {
                (Some(Action::Dodge(_)), Action::Attack(_), _) => Effect::Missed,
                (_, Action::Attack(_), _) => Effect::Hit,
                (_, Action::Dodge(_), Some(Action::Attack(_))) => Effect::Dodged,
                (_, Action::Dodge(_), _) => Effect::Stumbled,
            };
            let actor = turn % 2;
            match effect {
                Effect::Hit => health[1 - actor] -= action.damage() as i64,
                Effect::Stumbled => health[actor] -= action.damage() as i64,
                Effect::Missed | Effect::Dodged => {}
            }
            let round = turn as u64 / 2 + 1;
            let side = [Side::Player, Side::Enemy][actor];
            let [player_health, enemy_health] = health;
            Some(Turn { round, side, action, effect, player_health, enemy_health })
        })
    }

    /// Plays the fight.
    pub fn decide(&self) -> Outcome {
        let start = Outcome::new(0, self.health as i64, self.health as i64);
        let last = self.turns().last();
        last.map_or(start, |turn| Outcome::new(turn.round, turn.player_health, turn.enemy_health))
    }
}

impl Outcome {
    /// The outcome if the fight ends here.
    #[inline]
    pub(super) fn new(round: u64, player_health: i64, enemy_health: i64) -> Self {
        let verdict = match (player_health, enemy_health) {
            (..=0, _) => Verdict::Defeat,
            (_, ..=0) => Verdict::Victory,
            _ => Verdict::Tie,
        };
        Self { verdict, round, player_health, enemy_health }
    }
}

impl Action {
    /// What the action costs, if it costs anything.
    pub fn damage(self) -> u64 {
        let (Self::Attack(damage) | Self::Dodge(damage)) = self;
        damage
    }
}

impl Verdict {
    /// `VICTORY`, `DEFEAT` or `TIE`.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Victory => "VICTORY",
            Self::Defeat => "DEFEAT",
            Self::Tie => "TIE",
        }
    }
}

impl FromStr for Verdict {
    type Err = Error;

    /// Takes `VICTORY`, `DEFEAT` or `TIE`, in any case.
    fn from_str(text: &str) -> Result<Self> {
        [Self::Victory, Self::Defeat, Self::Tie]
            .into_iter()
            .find(|verdict| text.eq_ignore_ascii_case(verdict.as_str()))
            .ok_or_else(|| Error::Argument("expected VICTORY, DEFEAT or TIE".into()))
    }
}

impl fmt::Display for Side {
    /// `player` or `enemy`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Player => "player",
            Self::Enemy => "enemy",
        })
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Attack(damage) => write!(f, "A {damage}"),
            Self::Dodge(damage) => write!(f, "D {damage}"),
        }
    }
}

impl fmt::Display for Fight {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} {}", self.player().len(), self.health)?;
        self.actions.iter().try_for_each(|action| writeln!(f, "{action}"))
    }
}
