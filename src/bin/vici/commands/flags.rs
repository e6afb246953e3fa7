//! The flags that several commands share, and the figures that `--stats` prints.

use std::path::PathBuf;
use std::time::Instant;

use vici::{Options, SimdLevel};

use crate::exclude::Excludes;
use crate::files::request::{Request, Target};
use crate::status::{Failure, Result, log};

#[derive(clap::Args)]
pub struct ThreadsFlag {
    /// Use N threads [default: RAYON_NUM_THREADS, or one a core]
    #[arg(short = 'j', long, value_name = "N", help_heading = "Speed")]
    threads: Option<usize>,
}

impl ThreadsFlag {
    pub fn options(&self) -> Options {
        Options::new().threads(self.threads.unwrap_or(0))
    }
}

#[derive(clap::Args)]
pub struct ExcludeFlag {
    /// Leave out this path, or what matches GLOB as a line of a gitignore file; may be repeated
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
}

impl ExcludeFlag {
    pub fn patterns(&self) -> Result<Excludes> {
        Excludes::new(&self.exclude).map_err(Failure::new)
    }
}

#[derive(clap::Args)]
pub struct OutputFlags {
    /// Write to this file; .gz, .zst, .xz and .bz2 are compressed
    #[arg(id = "output", short = 'o', long = "output", value_name = "FILE")]
    pub path: Option<PathBuf>,

    /// Compress at level N: gzip 0 to 9 [default: 6], zstd 1 to 19 [3], xz 0 to 9 [6], bzip2 1 to 9 [9]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=19))]
    pub level: Option<u32>,
}

#[derive(clap::Args)]
pub struct SpeedFlags {
    #[command(flatten)]
    threads: ThreadsFlag,

    /// Use this instruction set: auto, scalar, portable, sse2, sse4.2, avx2, avx512 or neon
    #[arg(long, value_name = "LEVEL", default_value = "auto", help_heading = "Speed")]
    simd: SimdLevel,

    /// Read files instead of mapping them
    #[arg(long, help_heading = "Speed")]
    no_mmap: bool,

    /// Print bytes, cases, seconds, GB/s and the SIMD level on stderr
    #[arg(long, help_heading = "Speed")]
    stats: bool,
}

impl SpeedFlags {
    /// The part of a request that the shared flags decide.
    #[expect(unsafe_code)]
    pub fn request(&self, output: &OutputFlags) -> Request {
        // SAFETY: `signals` recovers from a bus error.
        let options = unsafe { self.threads.options().allow_mmap() };
        Request {
            target: Target::Shared(output.path.clone()),
            level: output.level,
            options: options.simd(self.simd).mmap(!self.no_mmap),
            ..Request::default()
        }
    }

    pub fn print_stats(&self, started: Instant, bytes: u64, cases: u64) {
        if self.stats {
            let speed = throughput(started, bytes);
            log(format_args!("{bytes} bytes, {cases} cases, {speed}, SIMD {}", self.simd));
        }
    }
}

pub fn throughput(started: Instant, bytes: u64) -> String {
    let seconds = started.elapsed().as_secs_f64();
    format!("{seconds:.3} seconds, {:.2} GB/s", bytes as f64 / seconds.max(1e-9) / 1e9)
}
