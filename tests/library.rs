//! The library, as another program meets it.

use std::fs;
use std::io::{self, Read, Write};
use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::{Mutex, mpsc};

use vici::caesar::crack::Crack;
use vici::caesar::{Cases, Shift, Text};
use vici::conquest::{Action, Batch, Fight, Verdict, for_each_fight};
use vici::pipeline::{self, Chunk, Cut, Job, lines};
use vici::workload::{Random, Workload};
use vici::{Compression, Error, Input, Options, Output, Result, Shard};

/// Hands each chunk of whole lines to a function, in order.
struct EachChunk<F>(F);

impl<F: Fn(Chunk<'_>) -> Result<ControlFlow<()>> + Sync> Job for EachChunk<F> {
    type Product = ();
    type State = ();

    fn cut(&self, bytes: &[u8]) -> Option<Cut> {
        lines::cut(bytes)
    }

    fn work(&self, _: Chunk<'_>, (): &mut ()) {}

    fn commit(&self, chunk: Chunk<'_>, (): &mut (), (): &mut ()) -> Result<ControlFlow<()>> {
        self.0(chunk)
    }
}

fn each_chunk(
    input: Input<'_>,
    options: &Options,
    visit: impl Fn(Chunk<'_>) -> Result<ControlFlow<()>> + Sync,
) -> Result<u64> {
    pipeline::run(&EachChunk(visit), &mut (), input, options)
}

#[test]
fn only_a_large_input_runs_on_rayon() {
    for (len, is_large) in [(1 << 20, false), (2 << 20, true)] {
        let text = b"a\n".repeat(len / 2);
        let options = Options::new().threads(8);
        let done = each_chunk(Input::from_bytes(&text), &options, |_| {
            assert_eq!(rayon::current_thread_index().is_some(), is_large);
            Ok(Continue(()))
        });
        assert_eq!(done.unwrap(), len as u64);
    }
}

#[test]
fn any_job_on_a_file_of_many_members_runs_on_rayon() {
    let folder = tempfile::tempdir().unwrap();
    let text = Workload::Text.to_vec(4 << 20, 0).unwrap();
    let path = folder.path().join("text.gz");
    let mut output = Output::create(&path).unwrap().bgzf(true);
    output.write_all(&text).unwrap();
    output.finish().unwrap();
    // No other test has a pool of this size, so it has room.
    let options = Options::new().threads(9);
    let is_decoded_on_rayon = |job: &(dyn Fn(Input<'_>) + Sync)| {
        let (seen, receiver) = mpsc::channel();
        let note = move |_| seen.send(rayon::current_thread_index().is_some()).unwrap();
        job(Input::open(&path).unwrap().on_progress(note));
        receiver.iter().last().unwrap()
    };
    assert!(is_decoded_on_rayon(&|input| {
        assert_eq!(each_chunk(input, &options, |_| Ok(Continue(()))).unwrap(), text.len() as u64);
    }));
    assert!(is_decoded_on_rayon(&|input| {
        let search = |input| Crack::new().crib("zqzqzq").rank(input);
        let found = pipeline::map_ordered(&options, [input], search, Break);
        assert!(matches!(found, Break(Err(Error::CribNotFound))));
    }));
}

/// Collects its chunks, which it cuts by a function.
struct Collect(fn(&[u8]) -> Option<Cut>);

impl Job for Collect {
    type Product = Vec<u8>;
    type State = Vec<Vec<u8>>;

    fn cut(&self, bytes: &[u8]) -> Option<Cut> {
        self.0(bytes)
    }

    fn work(&self, chunk: Chunk<'_>, copy: &mut Vec<u8>) {
        chunk.bytes.clone_into(copy);
    }

    fn commit(
        &self,
        _: Chunk<'_>,
        copy: &mut Vec<u8>,
        all: &mut Self::State,
    ) -> Result<ControlFlow<()>> {
        all.push(copy.clone());
        Ok(Continue(()))
    }
}

#[test]
fn a_file_that_is_read_in_blocks_is_still_cut_where_the_job_says() {
    let first_line =
        |bytes: &[u8]| Some(Cut::Between(bytes.iter().position(|&it| it == b'\n')? + 1));
    for seed in 0..12 {
        let mut random = Random::new(seed, 0);
        let mut text = Vec::new();
        while text.len() < 400_000 {
            let longest = [80, 6000, 90_000][random.range(0..=2) as usize];
            text.extend((0..random.range(0..=longest)).map(|_| random.range(32..=126) as u8));
            text.push(b'\n');
        }
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, &text).unwrap();
        let options = Options::new().chunk_size(random.range(100..=20_000) as usize);
        for job in [Collect(lines::cut), Collect(first_line)] {
            let [one, many] = [1, 5].map(|threads| {
                let input = Input::open(&file).unwrap();
                let mut chunks = Vec::new();
                let len =
                    pipeline::run(&job, &mut chunks, input, &options.clone().threads(threads));
                assert_eq!(len.unwrap(), text.len() as u64);
                chunks
            });
            assert!(one == many && one.concat() == text, "seed {seed}");
            assert!(one.iter().all(|chunk| chunk.ends_with(b"\n") && chunk.len() < 250_000));
        }
    }
}

#[test]
fn a_job_of_the_users_never_sees_its_bytes_change() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, b"a\n".repeat(1 << 20)).unwrap();
    let result = each_chunk(Input::open(&file).unwrap(), &Options::new(), |chunk| {
        file.reopen().unwrap().write_all(b"b").unwrap();
        assert_eq!(chunk.bytes[0], b'a');
        Ok(Break(()))
    });
    assert!(matches!(result, Err(Error::Changed)), "{result:?}");
}

#[test]
fn safe_code_survives_a_file_that_is_truncated_under_it() {
    struct Truncating<'a>(&'a fs::File);
    impl Write for Truncating<'_> {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0.set_len(0).map(|()| bytes.len())
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    for options in [Options::new().threads(2), Options::new().threads(2).mmap(true)] {
        for workload in [Workload::Text, Workload::CaesarCases, Workload::Tiny] {
            let file = tempfile::NamedTempFile::new().unwrap();
            workload.write(8 << 20, 0, file.as_file(), &options).unwrap();
            let (input, output) = (Input::open(&file).unwrap(), Truncating(file.as_file()));
            let result = match workload {
                Workload::Text => Text::new(Shift::new(1)).run(input, output, &options).map(drop),
                Workload::CaesarCases => Cases::new().run(input, output, &options).map(drop),
                _ => Batch::new().run(input, output, &options).map(drop),
            };
            assert!(matches!(result, Err(Error::Changed)), "{workload:?}: {result:?}");
        }
    }
}

#[test]
fn a_job_of_the_users_can_stop_fail_and_refuse_shards() {
    let text = b"a\n".repeat(1000);
    let options = Options::new().threads(3).chunk_size(10);
    let input = || Input::from_bytes(&text);
    let stop = |chunk: Chunk<'_>| Ok(if chunk.offset == 500 { Break(()) } else { Continue(()) });
    assert_eq!(each_chunk(input(), &options, stop).unwrap(), 510);

    let failed = each_chunk(input(), &options, |_| Err(Error::Job("my own".into())));
    assert_eq!(failed.unwrap_err().to_string(), "my own");
    let shard = options.shard(Shard::new(1, 2).unwrap());
    assert!(matches!(each_chunk(input(), &shard, stop), Err(Error::Unsplittable { .. })));
}

#[test]
fn a_job_of_the_users_gets_utf16_as_it_is_unless_the_input_decodes_it() {
    let utf16 = b"\xff\xfea\0\n\0";
    let bytes_of = |input: Input<'_>| {
        let bytes = Mutex::new(Vec::new());
        each_chunk(input, &Options::new(), |chunk| {
            bytes.lock().unwrap().extend_from_slice(chunk.bytes);
            Ok(Continue(()))
        })
        .unwrap();
        bytes.into_inner().unwrap()
    };
    assert_eq!(bytes_of(Input::from_bytes(utf16)), utf16);
    assert_eq!(bytes_of(Input::from_bytes(utf16).decode_utf16().unwrap()), b"a\n");
}

#[test]
fn a_line_with_no_end_does_not_fill_the_memory() {
    let input = Input::from_reader(b"short\n".chain(io::repeat(b'a')));
    let result = each_chunk(input, &Options::new(), |_| Ok(Continue(())));
    assert!(matches!(result, Err(Error::NoCut { offset: 6, .. })), "{result:?}");
}

#[test]
fn outcomes_in_bulk_are_those_of_the_rules() {
    for workload in [Workload::Uniform, Workload::Long, Workload::Tiny, Workload::Giant] {
        let text = workload.to_vec(400_000, 1).unwrap();
        let mut expected = Vec::new();
        for_each_fight::<Error>(Input::from_bytes(&text), |fight| {
            expected.push(fight.decide());
            Ok(())
        })
        .unwrap();
        let options = Options::new().threads(3).chunk_size(5000);
        let mut found = Vec::new();
        let summary = Batch::outcomes(Input::from_bytes(&text), &options, |outcomes| {
            found.extend_from_slice(outcomes);
            Continue(())
        });
        assert_eq!(summary.unwrap().cases, expected.len() as u64);
        assert!(found == expected, "{workload:?}");
    }
}

#[test]
fn what_comes_after_a_break_is_neither_shown_nor_faulted() {
    let input = Input::from_bytes(b"1 1\nA 1\nA 1\n1 1\nA 1\nA 1\nbad\n");
    let mut calls = 0;
    let summary = Batch::outcomes(input, &Options::new(), |_| {
        calls += 1;
        Break(())
    });
    assert_eq!((summary.unwrap().cases, calls), (1, 1));
}

#[test]
fn values_parse_back_from_their_text() {
    let fight = Fight::new(7, vec![Action::Attack(3)], vec![Action::Dodge(4)]).unwrap();
    assert_eq!(fight.to_string().parse::<Fight>().unwrap(), fight);
    assert_eq!("1 7\r\na\t3\r\nd 4".parse::<Fight>().unwrap(), fight);
    for (text, cause) in
        [("", "found none"), (&fight.to_string().repeat(2), "found more"), ("1 1\nA x", "line 2")]
    {
        assert!(text.parse::<Fight>().unwrap_err().to_string().contains(cause), "{text}");
    }
    assert_eq!("d 12".parse::<Action>().unwrap(), Action::Dodge(12));
    assert!(["", "A", "A 1\nA 1", "1 1"].iter().all(|text| text.parse::<Action>().is_err()));
    assert_eq!("tie".parse::<Verdict>().unwrap(), Verdict::Tie);
    assert!("ERROR".parse::<Verdict>().is_err());
    assert_eq!("-1".parse::<Shift>().unwrap(), Shift::new(25));
}

#[test]
fn the_adapters_survive_short_reads_and_writes() {
    struct Sips(Vec<u8>);
    impl Write for Sips {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0.write(&bytes[..bytes.len().min(999)])
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let text = Workload::Text.to_vec(200_000, 0).unwrap();
    let shift = Shift::new(5);
    let mut writer = shift.writer(Sips(Vec::new()));
    writer.write_all(&text).unwrap();
    let shifted = writer.into_inner().0;
    let mut back = Vec::new();
    assert!(shifted.iter().copied().eq(text.iter().map(|&byte| shift.byte(byte))));
    shift.inverse().reader(shifted[..77].chain(&shifted[77..])).read_to_end(&mut back).unwrap();
    assert!(back == text);
}

#[test]
fn compressed_output_is_the_same_on_any_threads_and_at_the_edges_of_its_blocks() {
    let folder = tempfile::tempdir().unwrap();
    let text = Workload::Text.to_vec(5 << 20, 0).unwrap();
    let formats = [
        (Compression::Gzip, true),
        (Compression::Bzip2, true),
        (Compression::Zstd, cfg!(feature = "zstd")),
        (Compression::Xz, cfg!(feature = "xz")),
    ];
    for (format, _) in formats.into_iter().filter(|&(_, is_built)| is_built) {
        let path = folder.path().join("out").with_extension(format.extension());
        let block = if format == Compression::Bzip2 { 99_900 } else { 512 << 10 };
        for len in [0, 1, block, block + 1, text.len()] {
            let written = [(1, 256 << 10), (4, 7777)].map(|(threads, chunk_size)| {
                let options = Options::new().threads(threads).chunk_size(chunk_size);
                let mut output = Output::create(&path).unwrap().level(1).unwrap();
                Text::new(Shift::new(0))
                    .run(Input::from_bytes(&text[..len]), &mut output, &options)
                    .unwrap();
                output.finish().unwrap();
                fs::read(&path).unwrap()
            });
            assert!(written[0] == written[1], "{format}, {len} bytes");
            let input = Input::from_bytes(&written[0]).decompress().unwrap();
            let mut read = Vec::new();
            assert_eq!(input.compression(), Some(format));
            // This reader stops after the first member.
            let mut reader: Box<dyn Read> = match format {
                Compression::Gzip => Box::new(flate2::read::GzDecoder::new(&written[0][..])),
                Compression::Bzip2 => Box::new(bzip2::read::BzDecoder::new(&written[0][..])),
                _ => input.into_reader(),
            };
            reader.read_to_end(&mut read).unwrap();
            assert!(read == text[..len], "{format}, {len} bytes");
        }
    }
}

#[test]
fn a_level_is_refused_after_the_first_write() {
    let folder = tempfile::tempdir().unwrap();
    let mut output = Output::create(folder.path().join("out.bz2")).unwrap();
    output.write_all(b"abc").unwrap();
    assert!(matches!(output.level(1), Err(Error::Argument(_))));
}

#[test]
#[cfg(all(target_os = "linux", feature = "xz"))]
fn the_threads_of_xz_fit_in_a_quarter_of_the_machines_memory() {
    let facts = fs::read_to_string("/proc/meminfo").unwrap();
    let kibibytes: usize = facts.split_whitespace().nth(1).unwrap().parse().unwrap();
    let folder = tempfile::tempdir().unwrap();
    let threads = Output::create(folder.path().join("out.xz")).unwrap().thread_limit().unwrap();
    // Each takes over 160 MiB.
    let most = kibibytes / 4 / (160 << 10);
    assert!((1..=most.max(1)).contains(&threads), "{threads} of at most {most}");
}

#[test]
fn of_two_writers_of_an_only_copy_the_later_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    fs::write(&path, "old").unwrap();
    let modified = fs::metadata(&path).unwrap().modified().unwrap();
    let [mut first, second] = [Output::replace(&path), Output::replace(&path)];
    first.as_mut().unwrap().write_all(b"one").unwrap();
    // The same length and the same time, as on a file system with a coarse clock.
    first.as_ref().unwrap().file().set_modified(modified).unwrap();
    first.unwrap().finish().unwrap();
    assert!(second.and_then(Output::finish).is_err());
    assert_eq!(fs::read(&path).unwrap(), b"one");
}

#[test]
#[cfg(unix)]
fn space_that_is_reserved_and_not_used_is_given_back() {
    use std::io::Write;
    use std::os::unix::fs::MetadataExt;

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out");
    let mut output = Output::create(&path).unwrap();
    output.reserve(10 << 20);
    output.write_all(b"short").unwrap();
    output.finish().unwrap();
    assert!(path.metadata().unwrap().blocks() * 512 < 1 << 20);
}
