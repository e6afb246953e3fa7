//! Compares the whole job with the line parser and the rules.

use std::fmt::Write;

use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::Action::{Attack, Dodge};
use super::fights::FightReader;
use super::*;
use crate::simd::SlowPath;
use crate::testing::{RunConfig, file_input, run_config, seeded};
use crate::workload::Workload;
use crate::{Error, Input, InputError, Options, SimdLevel};

/// The output by the line parser and the rules alone, and the error that ended it.
fn reference(text: &[u8], format: Format) -> (String, Option<String>) {
    let mut output = String::new();
    let mut case = 0;
    let result = for_each_fight::<Error>(Input::from_bytes(text), |fight| {
        case += 1;
        output += &match format {
            Format::Json => json_line(case, fight.decide()),
            _ => format!("{}\n", fight.decide().verdict),
        };
        Ok(())
    });
    (output, result.err().map(|error| error.to_string()))
}

fn run(input: Input<'_>, format: Format, options: &Options) -> (String, Option<String>) {
    let mut output = Vec::new();
    let result = Batch::new().format(format).run(input, &mut output, options);
    (String::from_utf8(output).unwrap(), result.err().map(|error| error.to_string()))
}

/// The output, and the lines of the errors.
fn run_past_errors(input: Input<'_>, format: Format, options: &Options) -> (String, Vec<u64>) {
    let mut output = Vec::new();
    let mut lines = Vec::new();
    let on_error = |error: InputError| lines.push(error.line());
    Batch::new().format(format).run_past_errors(input, &mut output, options, on_error).unwrap();
    (String::from_utf8(output).unwrap(), lines)
}

/// The JSON of a run past errors, by the line parser and the rules alone.
fn reference_past_errors(text: &[u8]) -> String {
    let error_line = |InputError { line, case, cause }| {
        let Some(case) = case else { return String::new() };
        let cause = crate::escape::json_string(&cause);
        format!(r#"{{"case":{case},"verdict":"ERROR","line":{line},"error":{cause}}}"#) + "\n"
    };
    let mut output = String::new();
    let mut reader = FightReader::new();
    for (_, line) in crate::pipeline::lines::split(text) {
        match reader.push_line(line) {
            Ok(true) => output += &json_line(reader.sequence.cases, reader.fight.decide()),
            Err(Error::Input(error)) => output += &error_line(error),
            other => assert!(other.is_ok()),
        }
    }
    let faults = reader.sequence.final_faults(true).into_iter().flatten();
    output.extend(faults.map(|fault| error_line(fault.describe(&[]))));
    output
}

fn json_line(case: u64, outcome: Outcome) -> String {
    let Outcome { verdict, round, player_health, enemy_health } = outcome;
    let health = format!(r#""player_health":{player_health},"enemy_health":{enemy_health}"#);
    format!(r#"{{"case":{case},"verdict":"{verdict}","round":{round},{health}}}"#) + "\n"
}

fn assert_follows_the_rules(text: &[u8], config: RunConfig) {
    for format in [Format::Verdicts, Format::Json] {
        let expected = reference(text, format);
        for options in config.options() {
            let actual = run(config.input(text), format, &options);
            assert!(actual == expected, "{config:?} {options:?} {expected:?}");
        }
    }
}

/// A fight whose damages are near one of the `scales`, and which may end in any round.
pub(super) fn fight(
    rounds: impl Strategy<Value = usize>,
    scales: &'static [u64],
) -> impl Strategy<Value = Fight> {
    (rounds, select(scales)).prop_flat_map(|(rounds, scale)| {
        let edge = select(vec![scale, scale.min(tokens::WIDE.into())]);
        let damage = prop_oneof![4 => 0..=scale, 1 => edge, 1 => 0..=scale.min(9)];
        let action = (select(&[Attack, Dodge][..]), damage).prop_map(|(kind, damage)| kind(damage));
        let side = prop::collection::vec(action, rounds);
        let max_health = (scale / 3).saturating_mul(rounds as u64).clamp(2, MAX_VALUE);
        (prop_oneof![1..=max_health, 1..=scale], side.clone(), side)
            .prop_map(|(health, player, enemy)| Fight::new(health, player, enemy).unwrap())
    })
}

/// Short and long fights, with values on both sides of every width.
fn any_fight() -> impl Strategy<Value = Fight> {
    let scales = &[3, 12, 99, 1000, 9999, 10_001, 17_000, 1 << 33, 1 << 54, MAX_VALUE];
    fight(prop_oneof![4 => 1..=9_usize, 1 => 10..140_usize], scales)
}

/// A valid batch, in the forms that people save.
fn batch() -> impl Strategy<Value = Vec<u8>> {
    let forms = [
        ("", ""),
        ("", ""),
        ("\n", "\r\n"),
        ("\n", "\r"),
        ("\n", "\n\n"),
        (" ", " \t"),
        ("A", "a"),
        (" ", " 0"),
        ("\n", "\u{a0}\n"),
        ("\n", " \n\t"),
        (" ", "                                                                      "),
    ];
    let case = (any_fight(), select(forms.to_vec()))
        .prop_map(|(fight, (from, to))| fight.to_string().replace(from, to));
    prop::collection::vec(case, 0..14).prop_map(|cases| cases.concat().into_bytes())
}

/// A batch with a few bytes added, dropped or changed.
fn damaged_batch() -> impl Strategy<Value = Vec<u8>> {
    let pieces = [
        "", "\n", "\r", " ", "0", "7", "A", "D", "d", "E", "-", "\n1 1\n", "\nA 1\n", "\n0 5\n",
        "\n5 0\n", "\n2\n", "é",
    ];
    let piece = prop_oneof![
        20 => select(pieces.to_vec()).prop_map(Vec::from),
        4 => any::<u8>().prop_map(|byte| vec![byte]),
        1 => (select(&b" 0x"[..]), 4085..4105_usize).prop_map(|(byte, len)| vec![byte; len]),
    ];
    let edits = prop::collection::vec((any::<Index>(), 0..3_usize, piece), 1..4);
    (batch(), edits).prop_map(|(mut text, edits)| {
        for (index, dropped, piece) in edits {
            let start = index.index(text.len() + 1);
            text.splice(start..text.len().min(start + dropped), piece);
        }
        text
    })
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_batch_follows_the_rules_however_it_runs(text in batch(), config in run_config()) {
        prop_assert_eq!(reference(&text, Format::Verdicts).1, None);
        assert_follows_the_rules(&text, config);
    }

    #[test]
    fn a_damaged_batch_gives_the_same_answers_and_first_error(text in damaged_batch(), config in run_config()) {
        assert_follows_the_rules(&text, config);
    }

    #[test]
    fn a_run_past_errors_is_the_same_however_it_runs(text in damaged_batch(), config in run_config()) {
        let scalar = Options::new().simd(SimdLevel::SCALAR);
        let expected = run_past_errors(Input::from_bytes(&text), Format::Verdicts, &scalar);
        for options in config.options() {
            prop_assert_eq!(&run_past_errors(config.input(&text), Format::Verdicts, &options), &expected);
        }
    }

    #[test]
    fn a_run_past_errors_follows_the_rules(texts in prop::collection::vec(damaged_batch(), 1..4), config in run_config()) {
        // A first line that is not UTF-16.
        let text = [b"\n\n".to_vec(), texts.concat()].concat();
        let expected = reference_past_errors(&text);
        for options in config.options() {
            prop_assert_eq!(&run_past_errors(config.input(&text), Format::Json, &options).0, &expected);
        }
    }

    #[test]
    fn shards_join_up_with_errors_on_their_true_lines(text in damaged_batch(), config in run_config(), shards in 2..50_u64) {
        // A first line that is not a count, and not UTF-16.
        let text = [&b"1 1\nA 1\nA 1\n"[..], &text].concat();
        let run = |options| run_past_errors(Input::from_bytes(&text), Format::Verdicts, &options);
        let (output, lines): (String, Vec<_>) = config.shards(shards).map(run).unzip();
        prop_assert_eq!((output, lines.concat()), run(Options::new()));
    }

    #[test]
    fn the_plain_solver_follows_the_rules(fight in any_fight()) {
        let mut verdict = Vec::new();
        baseline::plain_solver(&fight.to_string(), &mut verdict).unwrap();
        prop_assert_eq!(verdict, format!("{}\n", fight.decide().verdict).into_bytes());
    }
}

const SAMPLES: &str = "3 100\nA 50\nD 10\nA 100\nA 90\nD 0\nA 0\n\
    4 100\nD 10\nD 20\nD 30\nD 30\nD 10\nD 20\nD 30\nD 40\n\
    2 100\nA 99\nA 99\nD 1\nA 1\n";

#[test]
fn the_samples() {
    let expected = r#"{"case":1,"verdict":"DEFEAT","round":2,"player_health":0,"enemy_health":50}
{"case":2,"verdict":"VICTORY","round":4,"player_health":10,"enemy_health":0}
{"case":3,"verdict":"TIE","round":2,"player_health":99,"enemy_health":1}
"#;
    assert_eq!(reference(SAMPLES.as_bytes(), Format::Json), (expected.into(), None));
}

#[test]
fn a_chunk_may_end_on_every_byte_of_a_case() {
    let text = SAMPLES.replace('\n', "\r\n") + SAMPLES;
    for chunk_size in 1..=text.len() {
        for reads in [None, Some(chunk_size)] {
            let config = RunConfig { threads: 1 + chunk_size % 2, chunk_size, reads };
            assert_follows_the_rules(text.as_bytes(), config);
        }
    }
}

#[test]
fn every_fight_of_up_to_three_rounds_with_small_values() {
    let actions = [Attack(0), Attack(1), Attack(2), Dodge(0), Dodge(1), Dodge(2)];
    let mut text = String::new();
    for rounds in 1..=3 {
        for number in 0..actions.len().pow(2 * rounds) {
            let turn = |turn| actions[number / actions.len().pow(turn) % actions.len()];
            let lines: String = (0..2 * rounds).map(|index| format!("{}\n", turn(index))).collect();
            (1..=4).for_each(|health| write!(text, "{rounds} {health}\n{lines}").unwrap());
        }
    }
    assert_follows_the_rules(
        text.as_bytes(),
        RunConfig { threads: 2, chunk_size: 1 << 16, reads: None },
    );
}

#[test]
fn a_bad_case_leaves_the_rest_of_its_chunk_on_the_fast_path() {
    let clean = String::from_utf8(Workload::Uniform.to_vec(1_000_000, 1).unwrap()).unwrap();
    let lines = clean.lines().count();
    // A bad line, a missing action, one too many, a header without health, and a case count.
    for fault in ["X 1\n", "", "A 1\nA 1\n", "5 0\n", "7\n"] {
        let damage = |(number, line)| if number % 20_000 == 9999 { fault } else { line };
        let text: String = clean.split_inclusive('\n').enumerate().map(damage).collect();
        let options = Options::new().threads(1);
        let mut output = String::new();
        let input = Input::from_bytes(text.as_bytes());
        let slow =
            SlowPath::Line.count(|| output = run_past_errors(input, Format::Json, &options).0);
        assert!(output == reference_past_errors(text.as_bytes()), "{fault:?}");
        assert!(output.matches("ERROR").count() >= lines / 20_000, "{fault:?}");
        assert!(slow < lines / 100 || options.simd.name() == "portable", "{fault:?}: {slow}");
    }
}

#[test]
fn numbers_on_both_sides_of_the_table_are_formatted_correctly() {
    let case = |health, damage| format!("1 {health}\nA {damage}\nA 0\n");
    let text: String = (1..1200).flat_map(|health| [case(health, 0), case(1, health)]).collect();
    assert_follows_the_rules(
        text.as_bytes(),
        RunConfig { threads: 2, chunk_size: 999, reads: None },
    );
}

#[test]
fn a_name_of_any_length_starts_every_line_and_keeps_the_writes_small() {
    struct Writes(Vec<u8>, usize);
    impl std::io::Write for Writes {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.1 = self.1.max(bytes.len());
            self.0.write(bytes)
        }
        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    let text = "1 1\nA 1\nA 1\n".repeat(5000) + "x\n";
    for name in [1, 30, 31, 32, 33, 64, 4000].map(|len| "n".repeat(len)) {
        let input = Input::from_bytes(text.as_bytes());
        let mut output = Writes(Vec::new(), 0);
        let batch = Batch::new().name(&name);
        batch.run_past_errors(input, &mut output, &Options::new(), drop).unwrap();
        let expected = format!("{name}\tVICTORY\n").repeat(5000) + &name + "\tERROR\n";
        assert!(output.0 == expected.as_bytes() && output.1 < 4 << 20, "{}", name.len());
    }
}

#[test]
fn no_sum_wraps() {
    let side = vec![Attack(MAX_VALUE); 700];
    let text = Fight::new(MAX_VALUE, vec![Attack(0); 700], side).unwrap().to_string();
    assert_eq!(reference(text.as_bytes(), Format::Verdicts).0, "DEFEAT\n");
    assert_follows_the_rules(
        text.as_bytes(),
        RunConfig { threads: 2, chunk_size: 100, reads: None },
    );
}

#[test]
fn the_workloads_follow_the_rules_from_a_file_mapped_or_read() {
    use Workload::{Giant, Long, Tiny, Uniform, Untidy, Wide};
    for workload in [Uniform, Long, Tiny, Giant, Untidy, Wide] {
        let text = workload.to_vec(700_000, 3).unwrap();
        let expected = reference(&text, Format::Json);
        // At this chunk size the giant is replayed.
        for mmap in [true, false] {
            let options =
                crate::testing::mapping(Options::new()).threads(3).chunk_size(4096).mmap(mmap);
            assert!(run(file_input(&text), Format::Json, &options) == expected, "{workload:?}");
        }
    }
}

#[test]
fn of_a_huge_fight_only_the_players_actions_up_to_the_fall_are_parsed_twice() {
    const ROUNDS: usize = 50_000;
    // This level parses each line alone, so the lines can be counted.
    let options = Options::new().threads(1).simd(SimdLevel::SCALAR).chunk_size(1000);
    for fall in [100, 20_000, ROUNDS] {
        let fight = Fight::new(fall as u64, vec![Attack(1); ROUNDS], vec![Attack(0); ROUNDS]);
        let text = fight.unwrap().to_string();
        let mut result = Default::default();
        let input = Input::from_bytes(text.as_bytes());
        let parsed = SlowPath::Line.count(|| result = run(input, Format::Json, &options));
        assert_eq!(result, reference(text.as_bytes(), Format::Json));
        let again = parsed - 2 * ROUNDS;
        assert!((fall..fall + 1000).contains(&again), "{again} lines for round {fall}");
    }
}

#[test]
fn the_giant_ends_in_its_last_third() {
    let text = Workload::Giant.to_vec(200_000, 0).unwrap();
    let fight: Fight = str::from_utf8(&text).unwrap().parse().unwrap();
    let outcome = fight.decide();
    assert_ne!(outcome.verdict, Verdict::Tie);
    assert!(outcome.round > fight.player().len() as u64 * 2 / 3, "{outcome:?}");
}

#[test]
fn a_fight_outside_the_limits_cannot_be_made() {
    assert!(Fight::new(1, vec![], vec![]).is_err());
    assert!(Fight::new(1, vec![Attack(1)], vec![]).is_err());
    assert!(Fight::new(0, vec![Attack(1)], vec![Attack(1)]).is_err());
    assert!(Fight::new(1, vec![Attack(1)], vec![Dodge(MAX_VALUE + 1)]).is_err());
}
