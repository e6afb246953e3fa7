//! Wrong programs, each of which the strong set must catch.
//!
//! A program here is a solver with a hook at each decision. The mutants are not a list of known
//! mistakes: they are every wrong setting of every hook, under every condition that a program might
//! branch on. One counts as wrong if some fight, found apart from the set, shows it to be.

use vici::conquest::Verdict;
use vici::workload::Random;

use super::*;
use Mistake::{
    Charges, ChecksAfterFight, ChecksAfterRound, DiesAt, LooksAhead, LooksBack, LooksUpByValue,
    Overcharges, OverlooksZeros, ReadsRounds, WrapsAt,
};

#[derive(Clone, Copy, Debug)]
enum Mistake {
    None,
    /// Takes the damage of an action (this one, the one before, or the one after) from these sides.
    Charges(Victims, usize),
    Overcharges(i64),
    /// Takes a side for dead if its health is from the first number to the second.
    DiesAt(i64, i64),
    /// The death check waits for the end of the round, and looks at this side first.
    ChecksAfterRound(usize),
    ChecksAfterFight(usize),
    /// A neighbour is taken from so many turns further off, around the ends of the fight.
    LooksBack(isize),
    LooksAhead(isize),
    OverlooksZeros,
    /// The neighbours are those of the side's first equal action, as Python's `index` finds it.
    LooksUpByValue,
    ReadsRounds(usize),
    WrapsAt(u64),
}

/// Whether the actor is hurt, and whether the opponent is.
type Victims = [bool; 2];

/// When the mistake is made. `None` is any. Sides are 0 for the player and 1 for the enemy.
#[derive(Clone, Copy, Debug, Default)]
struct Condition {
    side: Option<usize>,
    attacks: Option<bool>,
    lands: Option<bool>,
    /// In the first round, or else in the last.
    first_round: Option<bool>,
}

fn attacks(action: Action) -> bool {
    matches!(action, Action::Attack(_))
}

fn lands(action: Action, [before, after]: [Option<Action>; 2]) -> bool {
    if attacks(action) { before.is_none_or(attacks) } else { !after.is_some_and(attacks) }
}

fn play(fight: &Fight, (mistake, when): (Mistake, Condition)) -> Verdict {
    let rounds = match mistake {
        ReadsRounds(max) => fight.player().len().min(max),
        _ => fight.player().len(),
    };
    let sides = [&fight.player()[..rounds], &fight.enemy()[..rounds]];
    let action_at = |turn: usize| sides[turn % 2].get(turn / 2).copied();
    let neighbours = |turn: usize| [turn.checked_sub(1).and_then(action_at), action_at(turn + 1)];
    let mut health = [fight.health() as i64; 2];
    for (turn, action) in (0..).map_while(action_at).enumerate() {
        let side = turn % 2;
        let [before, after] = neighbours(turn);
        let applies = when.side.is_none_or(|wanted| wanted == side)
            && when.attacks.is_none_or(|wanted| wanted == attacks(action))
            && when.lands.is_none_or(|wanted| wanted == lands(action, [before, after]))
            && when.first_round.is_none_or(|first| turn / 2 == if first { 0 } else { rounds - 1 });
        let made = if applies { mistake } else { Mistake::None };

        let around =
            |by: isize| action_at((turn as isize + by).rem_euclid(2 * rounds as isize) as usize);
        let is_equal = |&other: &usize| action_at(other) == Some(action);
        let seen = match made {
            LooksBack(by) => [around(by - 1), after],
            LooksAhead(by) => [before, around(by + 1)],
            LooksUpByValue => neighbours((side..).step_by(2).find(is_equal).unwrap()),
            OverlooksZeros => [before, after].map(|other| other.filter(|other| other.damage() > 0)),
            _ => [before, after],
        };
        let victims = match made {
            Charges(victims, _) => victims,
            _ if lands(action, seen) => [!attacks(action), attacks(action)],
            _ => [false; 2],
        };
        let damage = match made {
            Charges(_, whose) => [Some(action), before, after][whose].map_or(0, Action::damage),
            Overcharges(extra) => action.damage().saturating_add_signed(extra),
            WrapsAt(limit) => action.damage() % limit,
            _ => action.damage(),
        };
        health[side] -= i64::from(victims[0]) * damage as i64;
        health[1 - side] -= i64::from(victims[1]) * damage as i64;

        let (first, deadly) = match made {
            DiesAt(min, max) => (0, min..=max),
            ChecksAfterRound(first) if side == 1 => (first, i64::MIN..=0),
            ChecksAfterFight(first) if turn == 2 * rounds - 1 => (first, i64::MIN..=0),
            ChecksAfterRound(_) | ChecksAfterFight(_) => continue,
            // A side that this turn did not hurt is not looked at again.
            _ if victims == [false; 2] => continue,
            _ => (if attacks(action) { 1 - side } else { side }, i64::MIN..=0),
        };
        if let Some(side) =
            [first, 1 - first].into_iter().find(|&side| deadly.contains(&health[side]))
        {
            return [Verdict::Defeat, Verdict::Victory][side];
        }
    }
    Verdict::Tie
}

fn mutants() -> Vec<(Mistake, Condition)> {
    let mut local = vec![Overcharges(1), Overcharges(-1), OverlooksZeros];
    for victims in [[false, false], [true, false], [false, true], [true, true]] {
        local.extend((0..3).map(|whose| Charges(victims, whose)));
    }
    // The first of these never dies.
    local.extend([DiesAt(1, 0), DiesAt(0, 0), DiesAt(i64::MIN, -1), DiesAt(i64::MIN, 1)]);
    local.extend([-2, -1, 0, 2].into_iter().flat_map(|by| [LooksBack(by), LooksAhead(-by)]));

    let mut global =
        [0, 1].map(|first| [ChecksAfterRound(first), ChecksAfterFight(first)]).concat();
    global.extend([100, 255, 512, 998, 999].map(ReadsRounds));
    global.extend([128, 256, 1000].map(WrapsAt));

    let mut mutants = Vec::new();
    let mut add = |mistakes: &[Mistake], when| {
        mutants.extend(mistakes.iter().map(|&mistake| (mistake, when)));
    };
    add(&global, Condition::default());
    for side in [None, Some(0), Some(1)] {
        for attacks in [None, Some(true), Some(false)] {
            let when = Condition { side, attacks, ..Condition::default() };
            add(&[LooksUpByValue, DiesAt(-1, 0)], when);
            add(&local, when);
            // A program's branches are by side, action and success. It is the ends of the fight that
            // get special cases, and those are by side and action.
            for wanted in [Some(true), Some(false)] {
                add(&local, Condition { lands: wanted, ..when });
                add(&local, Condition { first_round: wanted, ..when });
            }
        }
    }
    mutants
}

/// A small random fight. Some thousands show up any mutant that can be wrong on a few rounds.
fn witness(random: &mut Random) -> Fight {
    let mut turns = Vec::new();
    for _ in 0..2 * random.range(1..=4) {
        let kind = [Action::Attack, Action::Dodge][random.range(0..=1) as usize];
        turns.push(kind(random.range(0..=3)));
    }
    from_turns(random.range(1..=5), &turns)
}

#[test]
fn the_strong_set_catches_every_mutant() {
    let with_verdict = |fight: Fight| (fight.decide().verdict, fight);
    let fails = |set: &[(Verdict, Fight)], mutant| {
        set.iter().any(|(verdict, fight)| play(fight, mutant) != *verdict)
    };
    let right = (Mistake::None, Condition::default());
    let mut random = Random::new(1, 1);
    let witnesses: Vec<_> = (0..5000).map(|_| with_verdict(witness(&mut random))).collect();
    assert!(!fails(&witnesses, right));

    let mut wrong = mutants();
    wrong.retain(|&mutant| {
        matches!(mutant.0, ReadsRounds(_) | WrapsAt(_)) || fails(&witnesses, mutant)
    });
    assert!(wrong.len() > 1000, "only {} mutants are wrong", wrong.len());
    for seed in 0..20 {
        let set = PROBLEM.strong_set(seed).into_iter().flat_map(|[input, _]| fights(&input));
        let set: Vec<_> = set.map(with_verdict).collect();
        assert!(!fails(&set, right));
        let survivors: Vec<_> = wrong.iter().filter(|&&mutant| !fails(&set, mutant)).collect();
        assert!(survivors.is_empty(), "seed {seed} passes {survivors:?}");
    }
}
