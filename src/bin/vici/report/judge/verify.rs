//! The report of `judge verify`.

use super::{Printer, counted};
use crate::judge::verify::Report;

pub fn summary(out: &mut Printer, report: &Report, write: bool) {
    let cases = counted(report.cases, "case");
    let faults = counted(report.faults.len(), "fault");
    let written = if write { format!(", {} written", report.written.len()) } else { String::new() };
    out.line(format_args!("{cases}: {} right{written}, {faults}", report.right));
    out.json(report);
}
