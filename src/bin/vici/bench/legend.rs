//! What each workload and contender is, in a few words for the user.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RowKind {
    /// Reads or copies the bytes, and does nothing else.
    Limit,
    /// Plain code that is not vici's.
    #[default]
    Baseline,
    /// vici at one SIMD level, on one thread.
    Level,
    /// vici's whole pipeline, at the best level.
    Threads,
    /// The same, as a process that reads its input and does not map it.
    Unmapped,
    /// A usual tool that only copies, counts, compresses or decompresses.
    Tool,
    /// A program of the user's.
    Program,
}

impl RowKind {
    pub fn is_vici(self) -> bool {
        matches!(self, Self::Level | Self::Threads | Self::Unmapped)
    }

    /// Whether its change against a saved run gets a verdict.
    pub fn is_judged(self) -> bool {
        self.is_vici() || self == Self::Program
    }
}

/// Every generated workload under its job, and every route.
pub const WORKLOAD_LEGEND: &str = "\
Jobs and their workloads:
  caesar:
    text          mixed-case prose
  conquest:
    uniform       fights of up to 1000 rounds, which end early
    tiny          fights of up to 8 rounds
    untidy        uniform, with uneven spaces and tabs
    long          fights of 500 to 1000 rounds, most of which run to the end
    wide          fights with damage of 7 to 10 digits
    giant         a single fight
  cases, which is caesar --cases:
    short         cases of 1 to 8 words
    mixed         cases of all lengths

Routes, with --io:
  to the null device, to a new file, in place, from a pipe, to a pipe,
  and to and from gzip, zstd, xz and bzip2
";

/// Every contender's name, kind and description.
pub const LEGEND: [(&str, RowKind, &str); 16] = [
    ("arithmetic", RowKind::Baseline, "adds modulo 26, in a loop that the compiler vectorises"),
    ("search", RowKind::Baseline, "searches the alphabet for each letter"),
    ("doubled", RowKind::Baseline, "looks each letter up in the alphabet written twice"),
    ("table", RowKind::Baseline, "looks each byte up in a table of 256, as tr does"),
    ("plain solver", RowKind::Baseline, "splits, parses and answers the cases one by one"),
    ("scalar", RowKind::Level, "one thread, with no SIMD"),
    ("portable", RowKind::Level, "one thread, with the fallback for a CPU without SIMD"),
    ("sse2", RowKind::Level, "one thread, with 128-bit SSE2"),
    ("sse4.2", RowKind::Level, "one thread, with 128-bit SSE4.2"),
    ("avx2", RowKind::Level, "one thread, with 256-bit AVX2"),
    ("avx512", RowKind::Level, "one thread, with 512-bit AVX-512"),
    ("neon", RowKind::Level, "one thread, with 128-bit NEON"),
    ("N threads", RowKind::Threads, "the whole pipeline on N threads, with the best SIMD"),
    ("no-mmap", RowKind::Unmapped, "with --io: the most threads, which read and do not map"),
    ("memcpy", RowKind::Limit, "only copies the bytes, on one thread"),
    ("N readers", RowKind::Limit, "only reads the bytes, on N threads"),
];

/// A row's name as the legend has it, and its thread count.
pub fn parse_name(name: &str) -> (&str, usize) {
    let (first, noun) = name.split_once(' ').unwrap_or_default();
    match (first.parse(), noun) {
        (Ok(count), "thread" | "threads") => ("N threads", count),
        (Ok(count), "reader" | "readers") => ("N readers", count),
        _ if first == "no-mmap" => (first, 1),
        _ => (name, 1),
    }
}
