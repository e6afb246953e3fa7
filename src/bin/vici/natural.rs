//! Natural order for names: 2 comes before 10.

/// A key whose byte order is the natural order of `path`, folder by folder.
///
/// Names that differ only in leading zeros get the same key.
fn key(path: &[u8]) -> Vec<u8> {
    let mut key = Vec::with_capacity(path.len() + 8);
    for run in path.chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit()) {
        match run {
            [b'0'..=b'9', ..] => {
                let digits = &run[run.iter().take_while(|&&digit| digit == b'0').count()..];
                key.extend([b'0', digits.len().min(255) as u8]);
                key.extend(digits);
            }
            [byte] if std::path::is_separator(char::from(*byte)) => key.push(0),
            _ => key.extend(run),
        }
    }
    key
}

/// Sorts `items` by the natural order of their paths, and by the bytes where that ties.
pub fn sort<T>(items: &mut [T], path: impl Fn(&T) -> &[u8]) {
    items.sort_by_cached_key(|item| {
        let mut key = key(path(item));
        key.extend([0, 0].iter().chain(path(item)));
        key
    });
}

#[cfg(test)]
mod tests {
    #[test]
    fn numbers_compare_by_value_and_folders_stay_together() {
        let huge = "99999999999999999999999.in";
        let sorted = ["02.in", "2.in", "10.in", huge, "a/9", "a/10", "a.b", "a1", "b"];
        let mut names = sorted;
        names.reverse();
        super::sort(&mut names, |name| name.as_bytes());
        assert_eq!(names, sorted);
    }
}
