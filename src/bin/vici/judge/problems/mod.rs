//! The problems. A new one is a module here, and an entry in [`ALL`].

mod caesar;
mod conquest;

use std::iter::successors;
use std::ops::Range;

use super::Problem;

pub const ALL: [&Problem; 2] = [&caesar::PROBLEM, &conquest::PROBLEM];

pub fn named(name: &str) -> Option<&'static Problem> {
    ALL.into_iter().find(|problem| problem.name == name)
}

/// Parts of a sequence to try leaving out: halves, then quarters, and so on down to single items.
fn parts_to_drop(len: usize) -> impl Iterator<Item = Range<usize>> + Send {
    let sizes = successors(Some(len), |&size| (size > 1).then(|| size.div_ceil(2)));
    let parts = move |size| (0..len).step_by(size).map(move |start| start..len.min(start + size));
    sizes.skip(1).flat_map(parts)
}

/// How many of [`parts_to_drop`] come before other changes are tried. The rest are many, and are
/// cheaper once what is left has been simplified.
const LARGE_PARTS: usize = 14;

/// The first few `cases` of a batch alone, and then the batch with parts of it left out.
fn fewer_cases<'a>(
    cases: impl Iterator<Item = &'a [u8]> + Clone + Send,
) -> impl Iterator<Item = Vec<u8>> + Send {
    let alone = cases.clone().take(LARGE_PARTS).map(<[u8]>::to_vec);
    alone.chain(parts_to_drop(cases.clone().count()).map(move |part| {
        let kept = cases.clone().enumerate().filter(|(index, _)| !part.contains(index));
        kept.flat_map(|(_, case)| case).copied().collect()
    }))
}

/// Values below `value` to try in its place, from the largest step to the smallest.
fn lower(value: u64, min: u64) -> impl Iterator<Item = u64> + Send {
    let steps = successors(Some(value.saturating_sub(min)), |step| Some(step / 2));
    steps.take_while(|&step| step > 0).map(move |step| value - step)
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, Instant};

    use super::*;

    #[test]
    fn a_strong_set_is_valid_small_and_seeded() {
        for problem in ALL {
            for seed in 0..20 {
                let set = problem.strong_set(seed);
                assert!((40..=60).contains(&set.len()), "{} cases", set.len());
                set.iter().for_each(|[case, _]| assert_eq!((problem.validate)(case), Ok(())));
                assert_eq!(set, problem.strong_set(seed));
                assert_ne!(set, problem.strong_set(seed + 1));
            }
        }
    }

    #[test]
    fn a_deadline_ends_a_search_among_variants_that_are_no_simpler() {
        let idle = format!("30000 1\n{}", "A 0\n".repeat(60_000));
        let deadline = Instant::now() + Duration::from_millis(200);
        // Without the deadline this takes many minutes.
        assert!(conquest::PROBLEM.simpler(idle.as_bytes(), deadline).count() < 30_000);
    }

    #[test]
    fn simpler_cases_are_valid_and_run_out() {
        let never = Instant::now() + Duration::from_secs(86_400);
        for problem in ALL {
            for [mut case, _] in problem.strong_set(0) {
                let simpler: Vec<_> = problem.simpler(&case, never).take(500).collect();
                simpler.iter().for_each(|case| assert_eq!((problem.validate)(case), Ok(())));
                for step in 0.. {
                    assert!(step < 10_000);
                    let Some(next) = problem.simpler(&case, never).take(40).last() else { break };
                    case = next;
                }
            }
        }
    }
}
