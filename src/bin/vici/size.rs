//! Sizes as people type them.

/// Bytes, or K, M, G and T (powers of 1000), or KiB, MiB, GiB and TiB.
pub fn parse_size(text: &str) -> Result<u64, &'static str> {
    to_bytes(text).ok_or("expected a size such as 4096, 500M or 1.5GiB")
}

fn to_bytes(text: &str) -> Option<u64> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let unit = unit.to_ascii_uppercase();
    let unit = unit.strip_suffix('B').unwrap_or(&unit);
    let base: u128 = if unit.ends_with('I') { 1024 } else { 1000 };
    let prefix = unit.strip_suffix('I').unwrap_or(unit);
    let power = ["", "K", "M", "G", "T"].iter().position(|known| *known == prefix)?;
    let number = number.trim_end();
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits: u64 = format!("{whole}{fraction}").parse().ok()?;
    let divisor = 10_u128.checked_pow(fraction.len() as u32)?;
    u64::try_from(u128::from(digits) * base.pow(power as u32) / divisor).ok()
}

#[cfg(test)]
mod tests {
    use super::parse_size;

    #[test]
    fn sizes_are_decimal_unless_they_say_otherwise() {
        for (text, size) in
            [("0", 0), ("12B", 12), ("500M", 500_000_000), ("2kb", 2000), ("1.5GiB", 3 << 29)]
        {
            assert_eq!(parse_size(text), Ok(size), "{text}");
        }
        for text in ["", "M", "-1", "1X", "1.2.3", "99999999T"] {
            assert!(parse_size(text).is_err(), "{text}");
        }
    }
}
