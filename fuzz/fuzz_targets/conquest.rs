//! The fast reader against the line parser and the rules: same verdicts, same first error.

#![no_main]

use vici::conquest::{Batch, for_each_fight};
use vici::{Input, Options, SimdLevel};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&chunk_size, text)) = data.split_first() else { return };
    let mut expected = Vec::new();
    let error = for_each_fight::<vici::Error>(Input::from_bytes(text), |fight| {
        expected.extend(format!("{}\n", fight.decide().verdict).bytes());
        Ok(())
    });
    let error = error.err().map(|error| error.to_string());

    for level in SimdLevel::available() {
        let options =
            Options::new().threads(1).simd(level).chunk_size(usize::from(chunk_size).pow(2));
        let mut verdicts = Vec::new();
        let result = Batch::new().run(Input::from_bytes(text), &mut verdicts, &options);
        assert_eq!(
            (&verdicts, &result.err().map(|error| error.to_string())),
            (&expected, &error),
            "{level}"
        );
    }
});
