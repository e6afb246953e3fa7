//! Caesar cases in bulk against the scalar reader: same answers, same count or first error.

#![no_main]

use vici::caesar::{Cases, Encoding, Shift};
use vici::{Input, Options, SimdLevel};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let &[chunk_size, meaning, ref text @ ..] = data else { return };
    // A guess at the encoding may depend on how much a chunk shows.
    let job = Cases::new().encoding(Encoding::Binary).shift_with(move |places| match meaning % 4 {
        0 => Shift::new(places),
        1 => Shift::new(places).inverse(),
        2 => Shift::with_digits(places, places),
        _ => Shift::printable(places),
    });
    let answers = |options: Options| {
        let mut output = Vec::new();
        let result = job.run(Input::from_bytes(text), &mut output, &options.threads(1));
        (output, result.map(|summary| summary.cases).map_err(|error| error.to_string()))
    };

    let expected = answers(Options::new().simd(SimdLevel::SCALAR));
    for level in SimdLevel::available() {
        let options = Options::new().simd(level).chunk_size(usize::from(chunk_size).pow(2));
        assert_eq!(answers(options), expected, "{level}");
    }
});
