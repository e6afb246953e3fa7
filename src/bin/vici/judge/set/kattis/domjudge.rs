//! Reads the files that DOMjudge adds to a Kattis package.

use std::time::Duration;

use crate::judge::Result;
use crate::judge::set::config::{SECONDS, needs_flag};
use crate::judge::set::location::read_string;
use crate::judge::set::tree::{DOMJUDGE_CONFIG, DOMJUDGE_TIME_LIMIT, Tree};
use crate::judge::set::yaml::parse_number;

/// As in DOMjudge, the seconds `in_yaml` come before those of the ini file, and `.timelimit` must agree.
pub fn time_limit(package: &Tree, in_yaml: Option<f64>) -> Result<Option<Duration>> {
    let fail = |name, cause: String| needs_flag(&package.path.join(name), &cause, "--time-limit");
    let parse = |name, text: Option<String>| {
        let seconds = text.map(|text| parse_number(text.trim(), "timelimit", SECONDS));
        seconds.transpose().map_err(|cause| fail(name, cause))
    };
    let in_ini = parse(DOMJUDGE_CONFIG, setting(package, "timelimit")?)?;
    let text = package.get(DOMJUDGE_TIME_LIMIT).map(|(_, file)| read_string(file)).transpose()?;
    match (in_yaml.or(in_ini), parse(DOMJUDGE_TIME_LIMIT, text)?) {
        (Some(other), Some(own)) if own != other => Err(fail(
            DOMJUDGE_TIME_LIMIT,
            format!("it has {own} s, and another file has {other} s"),
        )),
        (other, own) => Ok(other.or(own).map(Duration::from_secs_f64)),
    }
}

/// The last value of `key` in the ini file, unless that is empty.
pub fn setting(package: &Tree, key: &str) -> Result<Option<String>> {
    let Some((_, file)) = package.get(DOMJUDGE_CONFIG) else { return Ok(None) };
    let text = read_string(file)?;
    let mut pairs =
        text.split(['\r', '\n']).filter_map(|line| line.split(';').next()?.split_once('='));
    let value = pairs
        .rfind(|(name, _)| name.trim().eq_ignore_ascii_case(key))
        .map_or("", |(_, value)| value);
    let value = value.trim().trim_matches(['"', '\'']);
    Ok((!value.is_empty()).then(|| value.to_owned()))
}
