//! Holds the kernel and the text job to the scalar reference.

use std::fs;
use std::io::Write;

use proptest::prelude::*;

use super::encoding::Layout;
use super::*;
use crate::testing::{RunConfig, file_input, mapping, run_config, seeded};
use crate::workload::Workload;
use crate::{Error, Input, Options, Output, Result, Shard, SimdLevel};

const ENCODINGS: [Encoding; 5] =
    [Encoding::Bytes, Encoding::Utf16Le, Encoding::Utf16Be, Encoding::Gbk, Encoding::ShiftJis];

fn shift() -> impl Strategy<Value = Shift> {
    prop_oneof![
        any::<i64>().prop_map(Shift::new),
        any::<i64>().prop_map(Shift::printable),
        any::<(i64, i64)>().prop_map(|(letters, digits)| Shift::with_digits(letters, digits)),
    ]
}

/// Letters, zeros, runs of lead bytes, and anything else.
pub(super) fn text(max_len: usize) -> impl Strategy<Value = Vec<u8>> {
    let byte = prop_oneof![b'A'..=b'z', Just(0), 0x81..0xa0_u8, 0x81..0xa0_u8, any::<u8>()];
    prop::collection::vec(byte, 0..max_len)
}

fn layout(encoding: Encoding) -> Layout {
    encoding.layout(&mut Input::from_bytes(b"")).unwrap()
}

pub(super) fn reference(shift: Shift, encoding: Encoding, text: &[u8]) -> Vec<u8> {
    let mut shifted = vec![0; text.len()];
    shift.reference(layout(encoding), text, &mut shifted);
    shifted
}

fn run(job: &Text, input: Input<'_>, options: &Options) -> Vec<u8> {
    let mut output = Vec::new();
    job.run(input, &mut output, options).unwrap();
    output
}

/// Runs `job` into a file, between other bytes, and returns what it has left there.
pub(super) fn run_into(job: &Text, input: Input<'_>, options: &Options) -> (Vec<u8>, Result<()>) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out");
    let mut output = Output::create(&path).unwrap();
    output.write_all(b"before").unwrap();
    let result = job.run_into(input, &mut output, &mapping(options.clone()));
    output.write_all(b"after").unwrap();
    output.finish().unwrap();
    let written = fs::read(path).unwrap();
    let between = written.strip_prefix(b"before").unwrap().strip_suffix(b"after").unwrap();
    (between.to_vec(), result.map(drop))
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn the_kernel_matches_the_reference_at_any_length_and_alignment(
        shift in shift(), text in text(400), skip in 0..64_usize, misalign in 0..64_usize,
    ) {
        let text = &text[skip.min(text.len())..];
        for level in SimdLevel::available() {
            for encoding in ENCODINGS {
                let mut shifted = vec![0; misalign + text.len()];
                kernel::shift(level, shift, layout(encoding), text, &mut shifted[misalign..]);
                prop_assert_eq!(&shifted[misalign..], reference(shift, encoding, text), "{} {}", level, encoding);
            }
            let mut shifted = text.to_vec();
            kernel::shift_in_place(level, shift, &mut shifted);
            prop_assert_eq!(shifted, reference(shift, Encoding::Bytes, text), "in place at {}", level);
        }
    }

    #[test]
    fn the_kernel_sees_the_form_of_utf8_as_the_reference_does(
        shift in shift(), text in "[a é語😀]{0,150}", skip in 0..3_usize,
        edits in prop::collection::vec(any::<(prop::sample::Index, Option<u8>)>(), 0..3),
    ) {
        let mut text = text.into_bytes();
        for (index, byte) in edits {
            let index = index.index(text.len() + 1);
            match byte {
                Some(byte) => text.insert(index, byte),
                None => text.truncate(index),
            }
        }
        text.drain(..skip.min(text.len()));
        let expected = utf8::looks_like_utf8(&text[utf8::whole_utf8(&text)]);
        prop_assert!(expected || str::from_utf8(&text).is_err());
        for level in SimdLevel::available() {
            let mut shifted = vec![0; text.len()];
            prop_assert_eq!(kernel::shift_utf8(level, shift, &text, &mut shifted), expected, "{}", level);
            prop_assert_eq!(shifted, reference(shift, Encoding::Bytes, &text));
        }
    }

    #[test]
    fn a_text_comes_out_the_same_however_it_runs(
        shift in shift(), text in text(700), encoding in prop::sample::select(&ENCODINGS[..]),
        config in run_config(), shards in 1..40_u64,
    ) {
        let job = Text::new(shift).encoding(encoding);
        let expected = reference(shift, encoding, &text);
        for options in config.options() {
            prop_assert_eq!(&run(&job, config.input(&text), &options), &expected, "{:?}", options);
        }
        let joined = config.shards(shards).flat_map(|options| run(&job, Input::from_bytes(&text), &options));
        prop_assert_eq!(joined.collect::<Vec<_>>(), expected);
    }

    #[test]
    fn a_text_comes_out_the_same_with_each_chunk_written_to_its_place(
        shift in shift(), text in text(9000), encoding in prop::sample::select(&ENCODINGS[..]),
        threads in 2..=5_usize, chunk_size in 1..40_usize, shards in 1..4_u64,
    ) {
        let job = Text::new(shift).encoding(encoding);
        let expected = reference(shift, encoding, &text);
        let config = RunConfig { threads, chunk_size, reads: None };
        let run = |options: Options| run_into(&job, Input::from_bytes(&text), &options).0;
        for options in config.options() {
            prop_assert!(run(options.clone()) == expected, "{:?}", options);
        }
        prop_assert!(config.shards(shards).flat_map(run).eq(expected));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_large_file_is_written_in_chunks_of_8_mib_whether_mapped_or_direct() {
    use std::sync::mpsc;

    let text = Workload::Text.to_vec(20_000_001, 1).unwrap();
    let expected = reference(Shift::new(7), Encoding::Bytes, &text);
    // No other test has a pool of this size, so it has room.
    let options = mapping(Options::new().threads(13));
    let folders = [tempfile::tempdir_in("/dev/shm").unwrap(), tempfile::tempdir().unwrap()];
    for (folder, is_tmpfs) in folders.iter().zip([true, false]) {
        let path = folder.path().join("out");
        for open in [Output::create, Output::replace] {
            let mut output = open(path.clone()).unwrap();
            let has_region = output.region(text.len(), &options).unwrap().is_some();
            assert!(has_region || !is_tmpfs);
            let (advance, steps) = mpsc::channel();
            let input = file_input(&text).on_progress(move |bytes| advance.send(bytes).unwrap());
            Text::new(Shift::new(7)).run_into(input, &mut output, &options).unwrap();
            output.finish().unwrap();
            assert!(fs::read(&path).unwrap() == expected);
            assert_eq!(steps.try_iter().filter(|&step| step == 8 << 20).count() == 2, has_region);
        }
    }
}

#[test]
fn characters_that_only_hold_a_letter_byte_stay() {
    let shifted = |encoding, text: &[u8]| {
        let job = Text::new(Shift::new(13)).encoding(encoding);
        run(&job, Input::from_reader(text), &Options::new().chunk_size(1))
    };
    // U+3042 has the byte of `B`, and the second byte of each pair is `e` or `c`.
    assert_eq!(shifted(Encoding::Auto, b"\xff\xfeB0B\0"), b"\xff\xfeB0O\0");
    assert_eq!(shifted(Encoding::Auto, b"\xfe\xff0B\0B"), b"\xfe\xff0B\0O");
    assert_eq!(shifted(Encoding::Bytes, b"\xff\xfeB0B\0"), b"\xff\xfeO0O\0");
    assert_eq!(shifted(Encoding::ShiftJis, b"\x83ee\xb1e"), b"\x83er\xb1r");
    assert_eq!(shifted(Encoding::Cp949, b"\x8cc\xb0\xa1c"), b"\x8cc\xb0\xa1p");
}

#[test]
fn a_shard_finds_its_first_character_behind_a_long_run_of_lead_bytes() {
    let text = [&b"a"[..], &[0x81; 20_001], b"aa"].concat();
    let job = Text::new(Shift::new(1)).encoding(Encoding::Gbk);
    let shard = |index| Options::new().shard(Shard::new(index, 7).unwrap());
    let joined = (1..=7).flat_map(|index| run(&job, Input::from_bytes(&text), &shard(index)));
    assert_eq!(joined.collect::<Vec<_>>(), [&b"b"[..], &[0x81; 20_001], b"ab"].concat());
}

#[test]
fn a_file_that_shrinks_is_an_error() {
    // Within the last page a map shows zeros and raises no signal.
    for mmap in [true, false] {
        let file = tempfile::NamedTempFile::new().unwrap();
        file.as_file().set_len((1 << 20) + 100).unwrap();
        let input = Input::open(file.path()).unwrap();
        file.as_file().set_len((1 << 20) + 50).unwrap();
        let result = Text::new(Shift::new(1)).encoding(Encoding::Binary).run(
            input,
            Vec::new(),
            &mapping(Options::new()).mmap(mmap),
        );
        assert!(matches!(result, Err(Error::Changed)), "{result:?}");
    }
}
