//! A third job, written outside the crate: prints the lines that hold a word, each after its offset.
//!
//! `cargo run --release --example grep -- WORD INPUT OUTPUT [K/N]`
//!
//! Either file may be compressed, and the output appears whole or not at all.

use std::io::Write;
use std::ops::{ControlFlow, Range};

use memchr::memmem::Finder;
use vici::pipeline::{self, Chunk, Cut, Job, Store, lines};
use vici::{Error, Input, Options, Output, Result};

struct Grep<'a>(Finder<'a>);

impl Job for Grep<'_> {
    type Product = Vec<u8>;
    type State = Output;

    fn cut(&self, bytes: &[u8]) -> Option<Cut> {
        lines::cut(bytes)
    }

    fn work(&self, chunk: Chunk<'_>, found: &mut Vec<u8>) {
        found.clear();
        for (at, line) in lines::split(chunk.bytes).filter(|(_, line)| self.0.find(line).is_some())
        {
            found.extend(itoa::Buffer::new().format(chunk.offset + at as u64).bytes());
            found.extend(b":".iter().chain(line).chain(b"\n"));
        }
    }

    fn commit(
        &self,
        _: Chunk<'_>,
        found: &mut Vec<u8>,
        output: &mut Output,
    ) -> Result<ControlFlow<()>> {
        output.write_all(found).map(ControlFlow::Continue).map_err(Error::Write)
    }

    fn align(&self, input: &Store<'_>, share: Range<u64>) -> Result<Range<u64>> {
        lines::align(input, share, |_| true)
    }
}

fn grep(args: &[&str]) -> Result<()> {
    let (word, input, output, options) = match *args {
        [word, input, output] => (word, input, output, Options::new()),
        [word, input, output, shard] => (word, input, output, Options::new().shard(shard.parse()?)),
        _ => return Err(Error::Argument("usage: grep WORD INPUT OUTPUT [K/N]".into())),
    };
    let mut output = Output::create(output)?;
    pipeline::run(&Grep(Finder::new(word)), &mut output, Input::open(input)?, &options)?;
    output.finish()
}

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    grep(&args.iter().map(String::as_str).collect::<Vec<_>>())
}

#[test]
fn compressed_shards_join_up_to_what_a_plain_search_finds() -> Result<(), Box<dyn std::error::Error>>
{
    let folder = tempfile::tempdir()?;
    let [input, part] =
        ["text", "part.gz"].map(|name| folder.path().join(name).display().to_string());
    let text = String::from_utf8(vici::workload::Workload::Text.to_vec(5_000_000, 1)?)?;
    std::fs::write(&input, &text)?;
    let mut joined = String::new();
    for shard in ["1/3", "2/3", "3/3"] {
        grep(&["legion", &input, &part, shard])?;
        joined += &std::io::read_to_string(Input::open(&part)?.into_reader())?;
    }
    let offset = |line: &str| line.as_ptr().addr() - text.as_ptr().addr();
    let found = text.lines().filter(|line| line.contains("legion"));
    let expected: String = found.map(|line| format!("{}:{line}\n", offset(line))).collect();
    assert!(joined == expected && expected.len() > 100_000);
    Ok(())
}
