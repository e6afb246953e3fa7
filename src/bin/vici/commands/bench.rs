//! `vici bench`

use std::fmt::Write;

use crate::bench::measure::{self, Speed, Table};
use serde_json::{Value, json};
use vici::{Options, SimdLevel};

use crate::files::destination::Sink;
use crate::status::{Failure, Result, Status, say};

/// Measure both jobs on this machine, in memory, against scalar baselines
///
/// It takes under 20 seconds. Every contender's answer is checked before it is timed.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  vici bench\n  vici bench --json > machine.json")]
pub struct Args {
    /// Print one JSON object instead of tables
    #[arg(long)]
    json: bool,
}

const BAR: f64 = 20.0;

pub fn run(args: &Args) -> Result {
    if cfg!(debug_assertions) {
        say("warning: this is a debug build; for real figures, build with --release");
    }
    let mut sink = Sink::open(None, &[])?;
    let (simd, threads) = (SimdLevel::best(), Options::new().thread_count());
    let bench = measure::Bench::new().map_err(Failure::new)?;
    let memory = bench.memory;
    if !args.json {
        let Speed { median, spread } = memory;
        let heading = format!(
            "SIMD {simd}, {threads} threads. Memory is read at {median:.1} ± {spread:.1} GB/s.\n"
        );
        sink.write(heading.as_bytes())?;
    }
    let mut tables = Vec::new();
    for table in bench.tables() {
        let table = table.map_err(Failure::new)?;
        if args.json {
            tables.push(to_json(&table))
        } else {
            sink.write(to_text(&table).as_bytes())?
        }
    }
    if args.json {
        let report = json!({
            "version": env!("CARGO_PKG_VERSION"), "simd": simd.name(), "threads": threads,
            "memory_gb_per_s": memory.median, "memory_spread": memory.spread, "tables": tables,
        });
        sink.write(format!("{report}\n").as_bytes())?;
    }
    Ok(Status::Done)
}

fn to_text(table: &Table) -> String {
    let Table { job, workload, bytes, baseline, limit, .. } = table;
    let size = if *bytes < 1 << 20 {
        format!("{} KiB", bytes >> 10)
    } else {
        format!("{} MB", bytes / 1_000_000)
    };
    let mut text = format!("\n{job}, {size} of {workload}; speed-up over {baseline}\n");
    let _ =
        writeln!(text, "  {:12} {:>7} {:8} {:>8}  share of {limit}", "", "GB/s", "", "speed-up");
    for row in &table.rows {
        let Speed { median, spread } = row.speed;
        let (name, speed_up, percent) = (&row.name, row.speed_up, row.share * 100.0);
        let eighths = (row.share.min(1.25) * BAR * 8.0).round().max(1.0) as usize;
        let bar = "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8];
        let _ = writeln!(
            text,
            "  {name:12} {median:7.2} ± {spread:<6.2} {speed_up:7.1}x  {percent:3.0}% {bar}"
        );
    }
    text
}

fn to_json(table: &Table) -> Value {
    let rows = table.rows.iter().map(|row| {
        json!({
            "name": row.name, "gb_per_s": row.speed.median, "spread": row.speed.spread,
            "speed_up": row.speed_up, "share_of_limit": row.share,
        })
    });
    json!({
        "job": table.job, "workload": table.workload, "bytes": table.bytes,
        "baseline": table.baseline, "limit": table.limit, "rows": rows.collect::<Vec<_>>(),
    })
}
