//! The request in a journal of version 1 or 2, which describes it in words.

use serde::Deserialize;

use super::command::Command;
use crate::files::request::Cipher;

#[derive(Clone, Deserialize)]
pub struct OldCommand {
    /// A shell line.
    command: String,
    key: Key,
}

#[derive(Clone, Deserialize)]
struct Key {
    /// As in `a0! to b0!, auto, raw`.
    action: String,
    roots: Vec<String>,
    /// The `--exclude` globs, and then the shard.
    selection: Vec<String>,
    #[serde(default)]
    keep_times: bool,
}

impl OldCommand {
    pub fn migrate(&self) -> Option<Command> {
        let Key { action, roots, selection, keep_times } = &self.key;
        let (shifted, rest) = action.strip_prefix("a0! to ")?.split_once(", ")?;
        let (encoding, raw) = rest.strip_suffix(", raw").map_or((rest, false), |name| (name, true));
        // Those releases took any file for text.
        let like = Cipher { decode: self.has_decode(), binary: true, ..Cipher::default() };
        let letters = (0..260).map(|n| Cipher { places: n / 10, digits: n % 10, ..like.clone() });
        let printable = (0..94).map(|places| Cipher { places, printable: true, ..like.clone() });
        let cipher = letters.chain(printable).find(|cipher| {
            b"a0!".map(|byte| cipher.shift().byte(byte)).escape_ascii().to_string() == shifted
        })?;
        let mut excludes = selection.clone();
        let shard = excludes.pop_if(|last| last.starts_with("shard ") && last.contains('/'));
        Some(Command {
            cipher: Cipher { encoding: encoding.into(), ..cipher },
            raw,
            keep_times: *keep_times,
            shard: shard.map(|shard| shard.replace("shard ", "")),
            excludes,
            paths: roots.iter().map(Into::into).collect(),
        })
    }

    /// Only the shell line shows it, and for a shift such as 13 only this shows the direction.
    fn has_decode(&self) -> bool {
        let line = self.command.replace(r"\\'", "'").replace(r"\'", "");
        let unquoted: String = line.split('\'').step_by(2).collect();
        let mut flags = unquoted.split(' ').take_while(|&word| word != "--");
        flags.any(|word| word == "--decode" || word.starts_with("-d") || word.starts_with("-id"))
    }
}
