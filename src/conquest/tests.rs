//! Holds the scanner, the simulator and the whole job to the line parser and the rules.

use std::fmt::Write;

use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::Action::{Attack, Dodge};
use super::fault::Fault;
use super::sequence::Step;
use super::*;
use crate::simd::Slow;
use crate::testing::{Way, file_input, seeded, way};
use crate::workload::Workload;
use crate::{Input, InputError, Options, SimdLevel};

/// The output, and the error that ended it.
type Answers = (String, Option<String>);

fn by_the_rules(text: &[u8], format: Format) -> Answers {
    let (mut output, mut case) = (String::new(), 0);
    let result = for_each_fight::<crate::Error>(Input::from_bytes(text), |fight| {
        let outcome = fight.decide();
        case += 1;
        output += &match format {
            Format::Json => json_line(case, outcome),
            _ => format!("{}\n", outcome.verdict),
        };
        Ok(())
    });
    (output, result.err().map(|error| error.to_string()))
}

fn answers(input: Input<'_>, format: Format, options: &Options) -> Answers {
    let mut output = Vec::new();
    let result = Batch::new().format(format).run(input, &mut output, options);
    (String::from_utf8(output).unwrap(), result.err().map(|error| error.to_string()))
}

/// The output of a run past errors, and the lines of those.
fn past_errors(input: Input<'_>, options: &Options) -> (String, Vec<u64>) {
    let (mut output, mut lines) = (Vec::new(), Vec::new());
    Batch::new()
        .run_past_errors(input, &mut output, options, |error| lines.push(error.line()))
        .unwrap();
    (String::from_utf8(output).unwrap(), lines)
}

/// The JSON of a run past errors, from the line parser and the rules alone.
fn past_errors_by_the_rules(text: &[u8]) -> String {
    let (mut output, mut sequence) = (String::new(), sequence::Sequence::new(true));
    let mut fight = Fight { health: 0, actions: Vec::new() };
    let fault = |fault: Option<Fault>, line: &[u8]| match fault.map(|it| it.describe(line)) {
        Some(InputError { line, case: Some(case), cause }) => {
            let cause = crate::escape::json_string(&cause);
            format!(r#"{{"case":{case},"verdict":"ERROR","line":{line},"error":{cause}}}"#) + "\n"
        }
        _ => String::new(),
    };
    for (_, line) in crate::pipeline::lines::split(text) {
        let (error, step) = sequence.take(line);
        output += &fault(error, line);
        match step {
            Step::Nothing => {}
            Step::Open(header) => fight = Fight { health: header.health, actions: Vec::new() },
            Step::Action { action, is_last } => {
                fight.actions.push(action);
                if is_last {
                    output += &json_line(sequence.cases, fight.decide());
                }
            }
        }
    }
    output + &fault(sequence.unfinished(true), &[])
}

fn json_line(case: u64, outcome: Outcome) -> String {
    let Outcome { verdict, round, player_health, enemy_health } = outcome;
    format!(
        r#"{{"case":{case},"verdict":"{verdict}","round":{round},"player_health":{player_health},"enemy_health":{enemy_health}}}"#
    ) + "\n"
}

fn json_past_errors(input: Input<'_>, options: &Options) -> String {
    let mut output = Vec::new();
    Batch::new().format(Format::Json).run_past_errors(input, &mut output, options, drop).unwrap();
    String::from_utf8(output).unwrap()
}

fn assert_follows_the_rules(text: &[u8], way: Way) {
    for format in [Format::Verdicts, Format::Json] {
        let expected = by_the_rules(text, format);
        for options in way.options() {
            assert!(
                answers(way.input(text), format, &options) == expected,
                "{way:?} {options:?} {expected:?}"
            );
        }
    }
}

/// Short and long fights, with values on both sides of every width, that end at any point.
fn fight() -> impl Strategy<Value = Fight> {
    let rounds = prop_oneof![4 => 1..=9_usize, 1 => 10..140_usize];
    let scale = select(&[3, 12, 99, 1000, 9999, 10_001, 17_000, 1 << 33, 1 << 54, MAX_VALUE][..]);
    (rounds, scale).prop_flat_map(|(rounds, scale)| {
        let damage = prop_oneof![9 => 0..=scale, 1 => Just(scale.min(16_383))];
        let action = (any::<bool>(), damage)
            .prop_map(|(attacks, d)| if attacks { Attack(d) } else { Dodge(d) });
        let side = prop::collection::vec(action, rounds);
        let health = 1..=(scale / 3).saturating_mul(rounds as u64).clamp(2, MAX_VALUE);
        (health, side.clone(), side)
            .prop_map(|(health, player, enemy)| Fight::new(health, player, enemy).unwrap())
    })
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
    prop::collection::vec((fight(), select(forms.to_vec())), 0..14).prop_map(|fights| {
        fights
            .iter()
            .flat_map(|(fight, (from, to))| fight.to_string().replace(from, to).into_bytes())
            .collect()
    })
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
    (batch(), prop::collection::vec((any::<Index>(), 0..3_usize, piece), 1..4)).prop_map(
        |(mut text, edits)| {
            for (at, dropped, piece) in edits {
                let at = at.index(text.len() + 1);
                text.splice(at..text.len().min(at + dropped), piece);
            }
            text
        },
    )
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_batch_follows_the_rules_however_it_runs(text in batch(), way in way()) {
        prop_assert_eq!(by_the_rules(&text, Format::Verdicts).1, None);
        assert_follows_the_rules(&text, way);
    }

    #[test]
    fn a_damaged_batch_gives_the_same_answers_and_first_error(text in damaged_batch(), way in way()) {
        assert_follows_the_rules(&text, way);
    }

    #[test]
    fn a_run_past_errors_is_the_same_however_it_runs(text in damaged_batch(), way in way()) {
        let expected = past_errors(Input::from_bytes(&text), &Options::new().simd(SimdLevel::SCALAR));
        for options in way.options() {
            prop_assert_eq!(&past_errors(way.input(&text), &options), &expected);
        }
    }

    #[test]
    fn a_run_past_errors_follows_the_rules(texts in prop::collection::vec(damaged_batch(), 1..4), way in way()) {
        // A first line that is not UTF-16.
        let text = [b"\n\n".to_vec(), texts.concat()].concat();
        let expected = past_errors_by_the_rules(&text);
        for options in way.options() {
            prop_assert_eq!(&json_past_errors(way.input(&text), &options), &expected);
        }
    }

    #[test]
    fn shards_join_up_with_errors_on_their_true_lines(text in damaged_batch(), way in way(), shards in 2..50_u64) {
        // A first line that is not a count, and not UTF-16.
        let text = [&b"1 1\nA 1\nA 1\n"[..], &text].concat();
        let mut joined = (String::new(), Vec::new());
        for options in way.shards(shards) {
            let (output, lines) = past_errors(Input::from_bytes(&text), &options);
            joined.0 += &output;
            joined.1.extend(lines);
        }
        prop_assert_eq!(joined, past_errors(Input::from_bytes(&text), &Options::new()));
    }

    #[test]
    fn the_plain_solver_follows_the_rules(fight in fight()) {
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
    assert_eq!(by_the_rules(SAMPLES.as_bytes(), Format::Json), (expected.into(), None));
}

#[test]
fn a_chunk_may_end_on_every_byte_of_a_case() {
    let text = SAMPLES.replace('\n', "\r\n") + SAMPLES;
    for chunk_size in 1..=text.len() {
        for reads in [None, Some(chunk_size)] {
            assert_follows_the_rules(
                text.as_bytes(),
                Way { threads: 1 + chunk_size % 2, chunk_size, reads },
            );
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
    assert_follows_the_rules(text.as_bytes(), Way { threads: 2, chunk_size: 1 << 16, reads: None });
}

/// Every place in a block, with every byte, in regular text that a scan must then give up on or
/// read as the line parser does.
#[test]
fn the_scanner_agrees_with_the_line_parser_on_any_one_byte() {
    let regular = "12 3456\nA 7\nD 1000\r\n\nd 89\n1 1\na 123\n".repeat(8).into_bytes();
    let scanned = |level, text: &[u8]| {
        let mut tokens = tokens::Tokens::default();
        let scanned = scan::scan(level, text, &mut tokens);
        let token = |at| {
            tokens
                .header(at)
                .map_or((Some(tokens.is_dodge(at)), tokens.value(at)), |_| (None, tokens.value(at)))
        };
        // The parser refuses a header with a zero, and a scan leaves it to the tokens' reader.
        let is_zero = |at| tokens.words[at] & tokens::HEADER != 0 && tokens.value(at) == 0;
        (scanned.stopped_at.is_none() && !(0..tokens.len).any(is_zero))
            .then(|| ((0..tokens.len).map(token).collect::<Vec<_>>(), scanned.lines))
    };
    for (at, byte) in (8..140).flat_map(|at| (0..=255).map(move |byte| (at, byte))) {
        let mut text = regular.clone();
        text[at] = byte;
        let expected = scanned(SimdLevel::SCALAR, &text);
        for level in SimdLevel::available() {
            assert_eq!(scanned(level, &text), expected, "{level}, byte {byte} at {at}");
        }
    }
}

#[test]
fn a_bad_case_leaves_the_rest_of_its_chunk_on_the_fast_path() {
    let clean = String::from_utf8(Workload::Uniform.to_vec(1_000_000, 1).unwrap()).unwrap();
    let lines = clean.lines().count();
    // A bad line, a missing action, one too many, a header without health, and a case count.
    for fault in ["X 1\n", "", "A 1\nA 1\n", "5 0\n", "7\n"] {
        let damage = |(number, line)| if number % 20_000 == 9999 { fault } else { line };
        let text: String = clean.split_inclusive('\n').enumerate().map(damage).collect();
        let (options, mut output) = (Options::new().threads(1), String::new());
        let input = Input::from_bytes(text.as_bytes());
        let slow = Slow::Line.count(|| output = json_past_errors(input, &options));
        assert!(output == past_errors_by_the_rules(text.as_bytes()), "{fault:?}");
        assert!(output.matches("ERROR").count() >= lines / 20_000, "{fault:?}");
        assert!(slow < lines / 100 || options.simd.name() == "portable", "{fault:?}: {slow}");
    }
}

#[test]
fn numbers_on_both_sides_of_the_table_are_spelled_right() {
    let case = |health, damage| format!("1 {health}\nA {damage}\nA 0\n");
    let text: String = (1..1200).flat_map(|health| [case(health, 0), case(1, health)]).collect();
    assert_follows_the_rules(text.as_bytes(), Way { threads: 2, chunk_size: 999, reads: None });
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
        let (input, mut output) = (Input::from_bytes(text.as_bytes()), Writes(Vec::new(), 0));
        Batch::new()
            .name(&name)
            .run_past_errors(input, &mut output, &Options::new(), drop)
            .unwrap();
        let expected = format!("{name}\tVICTORY\n").repeat(5000) + &name + "\tERROR\n";
        assert!(output.0 == expected.as_bytes() && output.1 < 4 << 20, "{}", name.len());
    }
}

#[test]
fn no_sum_wraps() {
    let side = vec![Attack(MAX_VALUE); 700];
    let text = Fight::new(MAX_VALUE, vec![Attack(0); 700], side).unwrap().to_string();
    assert_eq!(by_the_rules(text.as_bytes(), Format::Verdicts).0, "DEFEAT\n");
    assert_follows_the_rules(text.as_bytes(), Way { threads: 2, chunk_size: 100, reads: None });
}

#[test]
fn the_workloads_follow_the_rules_from_a_file_mapped_or_read() {
    use Workload::{Giant, Long, Tiny, Uniform, Untidy, Wide};
    for workload in [Uniform, Long, Tiny, Giant, Untidy, Wide] {
        let text = workload.to_vec(700_000, 3).unwrap();
        let expected = by_the_rules(&text, Format::Json);
        // At this chunk size the giant is read twice.
        for mmap in [true, false] {
            let options = Options::new().threads(3).chunk_size(4096).mmap(mmap);
            assert!(answers(file_input(&text), Format::Json, &options) == expected, "{workload:?}");
        }
    }
}

#[test]
fn the_giant_ends_in_its_last_third() {
    for_each_fight::<crate::Error>(
        Input::from_bytes(&Workload::Giant.to_vec(200_000, 0).unwrap()),
        |fight| {
            let (outcome, rounds) = (fight.decide(), fight.player().len() as u64);
            assert!(
                outcome.verdict != Verdict::Tie && outcome.round > rounds * 2 / 3,
                "{outcome:?}"
            );
            Ok(())
        },
    )
    .unwrap();
}

#[test]
fn a_fight_outside_the_limits_cannot_be_made() {
    assert!(Fight::new(1, vec![], vec![]).is_err());
    assert!(Fight::new(1, vec![Attack(1)], vec![]).is_err());
    assert!(Fight::new(0, vec![Attack(1)], vec![Attack(1)]).is_err());
    assert!(Fight::new(1, vec![Attack(1)], vec![Dodge(MAX_VALUE + 1)]).is_err());
}
