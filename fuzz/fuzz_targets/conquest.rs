//! The fast reader against the line parser and the rules: same outcomes, same first error.

#![no_main]

use std::fmt::Write;

use vici::conquest::{Batch, Format, Outcome, for_each_fight};
use vici::{Input, Options, SimdLevel};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&chunk_size, text)) = data.split_first() else { return };
    let format = if chunk_size % 2 == 0 { Format::Verdicts } else { Format::Json };
    let mut expected = String::new();
    let mut case = 0;
    let error = for_each_fight::<vici::Error>(Input::from_bytes(text), |fight| {
        let Outcome { verdict, round, player_health, enemy_health, .. } = fight.decide();
        case += 1;
        _ = match format {
            Format::Json => writeln!(
                expected,
                r#"{{"case":{case},"verdict":"{verdict}","round":{round},"player_health":{player_health},"enemy_health":{enemy_health}}}"#
            ),
            _ => writeln!(expected, "{verdict}"),
        };
        Ok(())
    });
    let error = error.err().map(|error| error.to_string());

    for level in SimdLevel::available() {
        let options =
            Options::new().threads(1).simd(level).chunk_size(usize::from(chunk_size).pow(2));
        let mut answers = Vec::new();
        let result =
            Batch::new().format(format).run(Input::from_bytes(text), &mut answers, &options);
        assert_eq!(answers, expected.as_bytes(), "{level}");
        assert_eq!(result.err().map(|error| error.to_string()), error, "{level}");
    }
});
