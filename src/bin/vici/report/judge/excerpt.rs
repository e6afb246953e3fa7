//! An input, an output or an explanation, cut to a readable length.

use vici::escape;

const SHOWN_LINES: usize = 60;
/// Of a line.
pub const SHOWN_BYTES: usize = 200;

/// A title, and below it the user's `bytes`, safe to show.
pub fn section(title: &str, bytes: &[u8]) -> String {
    let lines =
        if bytes.is_empty() { vec!["  (nothing)".into()] } else { excerpt(bytes, show_line) };
    format!("{title}:\n{}", lines.join("\n"))
}

/// The lines of `text`, without the middle if there are many.
pub fn excerpt(text: &[u8], show: fn(&[u8]) -> String) -> Vec<String> {
    let lines = text.split_inclusive(|&byte| byte == b'\n');
    let extra = lines.clone().count().checked_sub(SHOWN_LINES).filter(|&extra| extra > 1);
    let middle = SHOWN_LINES / 2..SHOWN_LINES / 2 + extra.unwrap_or(0);
    let mut shown = Vec::new();
    for (at, line) in lines.enumerate() {
        if !middle.contains(&at) {
            shown.push(show(line.strip_suffix(b"\n").unwrap_or(line)));
        } else if at == middle.start {
            shown.push(format!("  ... {} more lines ...", middle.len()));
        }
    }
    shown
}

/// A line is quoted if it has spaces that would not show.
fn show_line(line: &[u8]) -> String {
    let text = start_of(line);
    let quote = if text.is_empty() || text.trim() != text { "\"" } else { "" };
    format!("  {quote}{text}{quote}{}", rest_of(line))
}

/// For a compiler's or a runtime's message, whose indentation lines things up.
pub fn message(title: &str, text: &[u8]) -> String {
    let show = |line: &[u8]| {
        let spaced: Vec<u8> =
            line.iter().map(|&byte| if byte == b'\t' { b' ' } else { byte }).collect();
        format!("  {}{}", start_of(spaced.trim_ascii_end()), rest_of(line))
    };
    format!("{title}:\n{}", excerpt(text, show).join("\n"))
}

fn start_of(line: &[u8]) -> String {
    escape::text(&line[..line.len().min(SHOWN_BYTES)])
}

fn rest_of(line: &[u8]) -> String {
    if line.len() > SHOWN_BYTES { format!("... ({} bytes)", line.len()) } else { String::new() }
}
