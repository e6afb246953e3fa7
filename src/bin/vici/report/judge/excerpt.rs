//! Shows a failing case, with its input and outputs cut to a readable length.

use vici::escape;

use crate::judge::shrink::{Counterexample, StopReason};
use crate::judge::verdict::Verdict;

const MAX_LINES: usize = 60;
const MAX_LINE_BYTES: usize = 200;

/// For the two verdicts that are shrunk.
pub fn failure_noun(verdict: Verdict) -> &'static str {
    if verdict == Verdict::RuntimeError { "crash" } else { "wrong answer" }
}

/// `prefix` goes before the heading.
pub fn counterexample(prefix: &str, example: &Counterexample) -> String {
    let Counterexample {
        from, stop_reason, input, expected, actual, verdict, detail, stderr, ..
    } = example;
    let outcome = match stop_reason {
        StopReason::Minimal => "shrinks to a minimal case",
        StopReason::OutOfTime => "shrinks to a smaller case, before time ran out",
        StopReason::Untidy => {
            "goes away when the case has single spaces, LF line ends and nothing else unusual"
        }
    };
    let heading = format!("\n{prefix}The {} on {from} {outcome}.", failure_noun(*verdict));
    let mut parts = vec![heading, section("Input", input), section("Expected", expected)];
    if *verdict == Verdict::RuntimeError {
        parts.push(format!("Crash:\n  {detail}"));
        return parts.join("\n");
    }
    parts.push(section("Actual", actual));
    if expected.len().min(actual.len()) > MAX_LINE_BYTES {
        parts.push(format!("Difference:\n  {detail}"));
    }
    if !stderr.is_empty() {
        parts.push(section("Standard error", stderr.as_bytes()));
    }
    parts.join("\n")
}

/// A title, and below it `bytes`, escaped. A line is quoted if it has spaces that would not show.
pub fn section(title: &str, bytes: &[u8]) -> String {
    if bytes.is_empty() {
        return format!("{title}:\n  (nothing)");
    }
    let lines = excerpt(bytes, |line| {
        let text = head(line);
        let quote = if text.is_empty() || text.trim() != text { "\"" } else { "" };
        format!("  {quote}{text}{quote}{}", ellipsis(line))
    });
    format!("{title}:\n{}", lines.join("\n"))
}

/// No line is quoted, since the indentation lines things up.
pub fn compiler_output(output: &str) -> String {
    let lines = excerpt(output.replace('\t', " ").as_bytes(), |line| {
        format!("  {}{}", head(line.trim_ascii_end()), ellipsis(line))
    });
    format!("\nThe compiler's output:\n{}", lines.join("\n"))
}

/// The lines of `text`, without the middle if there are many.
pub fn excerpt(text: &[u8], show: fn(&[u8]) -> String) -> Vec<String> {
    let lines = text.split_inclusive(|&byte| byte == b'\n');
    let extra = lines.clone().count().saturating_sub(MAX_LINES);
    let show = |line: &[u8]| show(line.strip_suffix(b"\n").unwrap_or(line));
    if extra <= 1 {
        return lines.map(show).collect();
    }
    let mut shown: Vec<String> = lines.clone().take(MAX_LINES / 2).map(show).collect();
    shown.push(format!("  ... {extra} more lines ..."));
    shown.extend(lines.skip(MAX_LINES / 2 + extra).map(show));
    shown
}

fn head(line: &[u8]) -> String {
    escape::text(&line[..line.len().min(MAX_LINE_BYTES)])
}

fn ellipsis(line: &[u8]) -> String {
    if line.len() > MAX_LINE_BYTES { format!("... ({} bytes)", line.len()) } else { String::new() }
}
