//! The report of `judge verify`.

use super::{Printer, counted};
use crate::judge::verify::{Finding, Missing, Report};

pub fn finding(out: &mut Printer, finding: &Finding) {
    out.line(format_args!("{}: {}", finding.name, finding.detail));
}

pub fn summary(out: &mut Printer, report: &Report, missing: Missing) {
    let (cases, faults) = (counted(report.cases, "case"), counted(report.faults.len(), "fault"));
    let written = match missing {
        Missing::Write => format!(", {} written", report.written.len()),
        Missing::Report => String::new(),
    };
    out.line(format_args!("{cases}: {} right{written}, {faults}", report.right));
    out.json(report);
}
