//! The report of `judge validate`.

use super::{Printer, counted};
use crate::judge::validate::Report;

pub fn summary(out: &mut Printer, report: &Report) {
    let (inputs, faults) = (counted(report.inputs, "input"), counted(report.faults, "fault"));
    out.line(format_args!("{inputs}, {faults}"));
}
