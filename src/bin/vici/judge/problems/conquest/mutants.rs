//! Wrong programs, each of which the strong set must catch.
//!
//! A program here is a solver with a hook at each decision. The mutants are not a list of known
//! mistakes: they are every wrong setting of every hook, under every condition that a program might
//! branch on. One counts as wrong if some fight, found apart from the set, shows it to be.

use vici::conquest::Verdict;
use vici::workload::Random;

use super::*;

/// What a program may branch on in a turn. Sides are 0 for the player and 1 for the enemy.
#[derive(Clone, Copy)]
struct Turn {
    side: usize,
    round: usize,
    rounds: usize,
    before: Option<Action>,
    action: Action,
    after: Option<Action>,
}

#[derive(Clone, Copy, Debug)]
enum Mistake {
    None,
    Charges(Whom, Whose),
    Overcharges(i64),
    DiesWhen(Test),
    /// The death check waits for the end of the round, or of the fight, and looks at a side first.
    ChecksLate {
        every_round: bool,
        first: usize,
    },
    /// A neighbour is taken from so many turns further off, around the ends of the fight.
    LooksBack(isize),
    LooksAhead(isize),
    OverlooksZeros,
    /// The neighbours are those of the side's first equal action, as Python's `index` finds it.
    LooksUpByValue,
    ReadsRounds(usize),
    WrapsAt(u64),
}

#[derive(Clone, Copy, Debug)]
enum Whom {
    Nobody,
    Actor,
    Opponent,
    Both,
}

#[derive(Clone, Copy, Debug)]
enum Whose {
    Own,
    Before,
    After,
}

#[derive(Clone, Copy, Debug)]
enum Test {
    Never,
    Zero,
    Negative,
    One,
    ZeroOrMinusOne,
}

/// When the mistake is made. `None` is any.
#[derive(Clone, Copy, Debug, Default)]
struct When {
    side: Option<usize>,
    attacks: Option<bool>,
    lands: Option<bool>,
    /// In the first round, or else in the last.
    first_round: Option<bool>,
}

fn attacks(action: Action) -> bool {
    matches!(action, Action::Attack(_))
}

fn lands(turn: Turn) -> bool {
    if attacks(turn.action) {
        turn.before.is_none_or(attacks)
    } else {
        !turn.after.is_some_and(attacks)
    }
}

impl When {
    fn holds(self, turn: Turn) -> bool {
        self.side.is_none_or(|side| side == turn.side)
            && self.attacks.is_none_or(|wanted| wanted == attacks(turn.action))
            && self.lands.is_none_or(|wanted| wanted == lands(turn))
            && self
                .first_round
                .is_none_or(|first| turn.round == if first { 0 } else { turn.rounds - 1 })
    }
}

fn play(fight: &Fight, (mistake, when): (Mistake, When)) -> Verdict {
    let rounds = fight.player().len().min(if let Mistake::ReadsRounds(most) = mistake {
        most
    } else {
        usize::MAX
    });
    let at =
        |index: usize| [fight.player(), fight.enemy()][index % 2][..rounds].get(index / 2).copied();
    let around = |index: usize, by: isize| {
        at((index as isize + by).rem_euclid(2 * rounds as isize) as usize)
    };
    let fallen = |side: usize| [Verdict::Defeat, Verdict::Victory][side];
    let mut health = [fight.health() as i64; 2];
    for (index, action) in (0..).map_while(at).enumerate() {
        let (side, round) = (index % 2, index / 2);
        let mut turn = Turn {
            side,
            round,
            rounds,
            before: index.checked_sub(1).and_then(at),
            action,
            after: at(index + 1),
        };
        let made = if when.holds(turn) { mistake } else { Mistake::None };
        match made {
            Mistake::LooksBack(by) => turn.before = around(index, by - 1),
            Mistake::LooksAhead(by) => turn.after = around(index, by + 1),
            Mistake::LooksUpByValue => {
                let first =
                    (side..=index).step_by(2).find(|&other| at(other) == Some(action)).unwrap();
                (turn.before, turn.after) = (first.checked_sub(1).and_then(at), at(first + 1));
            }
            Mistake::OverlooksZeros => {
                [turn.before, turn.after] =
                    [turn.before, turn.after].map(|a| a.filter(|a| a.damage() > 0))
            }
            _ => {}
        }
        let rightly = if !lands(turn) {
            Whom::Nobody
        } else if attacks(action) {
            Whom::Opponent
        } else {
            Whom::Actor
        };
        let (whom, whose) = if let Mistake::Charges(whom, whose) = made {
            (whom, whose)
        } else {
            (rightly, Whose::Own)
        };
        let damage =
            [Some(action), turn.before, turn.after][whose as usize].map_or(0, Action::damage);
        let damage = match made {
            Mistake::Overcharges(extra) => (damage as i64 + extra).max(0),
            Mistake::WrapsAt(limit) => (damage % limit) as i64,
            _ => damage as i64,
        };
        health[side] -= if matches!(whom, Whom::Actor | Whom::Both) { damage } else { 0 };
        health[1 - side] -= if matches!(whom, Whom::Opponent | Whom::Both) { damage } else { 0 };

        let (first, is_dead): (usize, fn(i64) -> bool) = match made {
            Mistake::DiesWhen(Test::Never) => (0, |_| false),
            Mistake::DiesWhen(Test::Zero) => (0, |left| left == 0),
            Mistake::DiesWhen(Test::Negative) => (0, |left| left < 0),
            Mistake::DiesWhen(Test::ZeroOrMinusOne) => (0, |left| left == 0 || left == -1),
            Mistake::DiesWhen(Test::One) => (0, |left| left <= 1),
            Mistake::ChecksLate { every_round, first }
                if side == 1 && (every_round || round == rounds - 1) =>
            {
                (first, |left| left <= 0)
            }
            Mistake::ChecksLate { .. } => (0, |_| false),
            // A side that this turn did not hurt is not looked at again.
            _ if matches!(whom, Whom::Nobody) => (0, |_| false),
            _ => (if attacks(action) { 1 - side } else { side }, |left| left <= 0),
        };
        if let Some(side) = [first, 1 - first].into_iter().find(|&side| is_dead(health[side])) {
            return fallen(side);
        }
    }
    Verdict::Tie
}

fn mutants() -> Vec<(Mistake, When)> {
    let mut local =
        vec![Mistake::Overcharges(1), Mistake::Overcharges(-1), Mistake::OverlooksZeros];
    for whom in [Whom::Nobody, Whom::Actor, Whom::Opponent, Whom::Both] {
        local.extend(
            [Whose::Own, Whose::Before, Whose::After].map(|whose| Mistake::Charges(whom, whose)),
        );
    }
    local.extend([Test::Never, Test::Zero, Test::Negative, Test::One].map(Mistake::DiesWhen));
    local.extend(
        [-2, -1, 0, 2]
            .into_iter()
            .flat_map(|by| [Mistake::LooksBack(by), Mistake::LooksAhead(-by)]),
    );

    let mut mutants = Vec::new();
    let either = [None, Some(true), Some(false)];
    for (side, attacks) in
        [None, Some(0), Some(1)].into_iter().flat_map(|side| either.map(|attacks| (side, attacks)))
    {
        let anywhere = When { side, attacks, ..When::default() };
        mutants.extend(
            [Mistake::LooksUpByValue, Mistake::DiesWhen(Test::ZeroOrMinusOne)]
                .map(|mistake| (mistake, anywhere)),
        );
        for (lands, first_round) in
            either.into_iter().flat_map(|lands| either.map(|first| (lands, first)))
        {
            // A program's branches are by side, action and success. It is the ends of the fight that
            // get special cases, and those are by side and action.
            if lands.is_none() || first_round.is_none() {
                mutants.extend(
                    local
                        .iter()
                        .map(|&mistake| (mistake, When { side, attacks, lands, first_round })),
                );
            }
        }
    }
    let late = [true, false]
        .into_iter()
        .flat_map(|every_round| [0, 1].map(|first| Mistake::ChecksLate { every_round, first }));
    let limits = [100, 255, 512, 998, 999]
        .map(Mistake::ReadsRounds)
        .into_iter()
        .chain([128, 256, 1000].map(Mistake::WrapsAt));
    mutants.extend(late.chain(limits).map(|mistake| (mistake, When::default())));
    mutants
}

/// Small random fights, which between them show up any mutant that can be wrong on a few rounds.
fn witnesses() -> Vec<Fight> {
    let mut random = Random::new(1, 1);
    let mut witness = || {
        let len = 2 * random.range(1..=4);
        let mut action =
            || [Action::Attack, Action::Dodge][random.range(0..=1) as usize](random.range(0..=3));
        let turns: Vec<_> = (0..len).map(|_| action()).collect();
        from_turns(random.range(1..=5), &turns).unwrap()
    };
    (0..5000).map(|_| witness()).collect()
}

#[test]
fn the_strong_set_catches_every_mutant() {
    let answered = |fights: Vec<Fight>| {
        fights.into_iter().map(|fight| (fight.decide().verdict, fight)).collect::<Vec<_>>()
    };
    let fails = |set: &[(Verdict, Fight)], mutant| {
        set.iter().any(|(verdict, fight)| play(fight, mutant) != *verdict)
    };
    let witnesses = answered(witnesses());
    assert!(!fails(&witnesses, (Mistake::None, When::default())));

    let is_wrong = |&mutant: &(Mistake, When)| {
        matches!(mutant.0, Mistake::ReadsRounds(_) | Mistake::WrapsAt(_))
            || fails(&witnesses, mutant)
    };
    let wrong: Vec<_> = mutants().into_iter().filter(is_wrong).collect();
    assert!(wrong.len() > 1000, "only {} mutants are wrong", wrong.len());
    for seed in 0..20 {
        let set =
            answered(Conquest.strong_set(seed).iter().flat_map(|case| fights(case)).collect());
        assert!(!fails(&set, (Mistake::None, When::default())));
        let survivors: Vec<_> = wrong.iter().filter(|&&mutant| !fails(&set, mutant)).collect();
        assert!(
            survivors.is_empty(),
            "seed {seed} passes {} of {}: {survivors:?}",
            survivors.len(),
            wrong.len()
        );
    }
}
