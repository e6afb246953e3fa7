//! Sizes as people type them.

/// Bytes, or K, M, G and T (powers of 1000), or KiB, MiB, GiB and TiB.
pub fn parse_size(text: &str) -> Result<u64, &'static str> {
    let size = || {
        let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let unit = unit.to_ascii_uppercase();
        let unit = unit.strip_suffix('B').unwrap_or(&unit);
        let (prefix, base) =
            unit.strip_suffix('I').map_or((unit, 1000_u128), |prefix| (prefix, 1024));
        let power = ["", "K", "M", "G", "T"].iter().position(|known| *known == prefix)?;
        let (whole, fraction) =
            number.trim_end().split_once('.').unwrap_or((number.trim_end(), ""));
        let digits = u128::from(format!("{whole}{fraction}").parse::<u64>().ok()?);
        u64::try_from(digits * base.pow(power as u32) / 10_u128.checked_pow(fraction.len() as u32)?)
            .ok()
    };
    size().ok_or("expected a size such as 4096, 500M or 1.5GiB")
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
