//! Reads a YAML file, and the words and numbers in it.

use std::ops::RangeInclusive;

use serde_json::Value;
use serde_saphyr::{DuplicateKeyPolicy, NonFiniteFloatPolicy, Options};

use super::location::{Location, read_string};
use crate::judge::{Error, Result};

/// The range of a valid score.
pub const POINTS: RangeInclusive<f64> = -1e9..=1e9;

/// A map, or null for an empty file. `no` and `01` are texts in it.
pub fn read(file: &Location) -> Result<Value> {
    let mut options = Options::default();
    options.strict_booleans = true;
    options.leading_zero_numbers_as_strings = true;
    parse(file, options)
}

/// As [`read`], with the types of YAML 1.1 that PyYAML gives: `no` is false, and `010` is 8. The
/// values of `name_keys` keep their spelling.
pub fn read_1_1(file: &Location, name_keys: &[&str]) -> Result<Value> {
    let mut options = Options::default();
    options.legacy_octal_numbers = true;
    let mut value = read(file)?;
    take_types(&mut value, &parse(file, options)?, name_keys);
    Ok(value)
}

fn take_types(value: &mut Value, typed: &Value, name_keys: &[&str]) {
    match value {
        Value::Object(map) => {
            for (key, value) in map.iter_mut().filter(|(key, _)| !name_keys.contains(&key.as_str()))
            {
                take_types(value, &typed[key], name_keys);
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                take_types(item, &typed[index], name_keys);
            }
        }
        // To PyYAML, `y` and `n` are letters.
        Value::String(text) if text.len() > 1 && !typed.is_null() => value.clone_from(typed),
        _ => {}
    }
}

fn parse(file: &Location, mut options: Options) -> Result<Value> {
    options.duplicate_keys = DuplicateKeyPolicy::LastWins;
    options.non_finite_float_policy = NonFiniteFloatPolicy::AsString;
    options.with_snippet = false;
    // Every case may use one alias. The budget's other limits bound what those expand to.
    options.budget.iter_mut().for_each(|budget| budget.enforce_alias_anchor_ratio = false);
    // A no-break space, as from a web page, would make a key and its value one word.
    let text = read_string(file)?.replace(":\u{a0}", ": ");
    match serde_saphyr::from_str_with_options(&text, options) {
        Ok(value @ (Value::Object(_) | Value::Null)) => Ok(value),
        Ok(_) => Err(Error::for_path(file.path(), "expected lines such as \"key: value\"")),
        Err(error) => Err(Error::for_path(file.path(), error)),
    }
}

/// `key` may lead through maps, as `limits.memory` does.
pub fn find<'a>(value: &'a Value, key: &str) -> Option<&'a Value> {
    key.split('.').try_fold(value, |value, key| value.get(key))
}

/// `None` unless `value` is a scalar, and neither null nor empty.
pub fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => (!text.is_empty()).then(|| text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// The items of a list, or the words of a scalar.
pub fn words(value: &Value) -> Vec<String> {
    match value {
        Value::Array(items) => items.iter().filter_map(text).collect(),
        _ => text(value).unwrap_or_default().split_whitespace().map(String::from).collect(),
    }
}

/// Whether Python takes `value` for true.
pub fn is_true(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(value) => *value,
        Value::Number(number) => number.as_f64() != Some(0.0),
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(map) => !map.is_empty(),
    }
}

/// `None` for null. An error starts with `key`.
pub fn number(value: &Value, key: &str, range: RangeInclusive<f64>) -> Result<Option<f64>, String> {
    if value.is_null() {
        return Ok(None);
    }
    let text = text(value).unwrap_or_else(|| value.to_string());
    parse_number(&text, key, range).map(Some)
}

/// An error starts with `key`.
pub fn parse_number(text: &str, key: &str, range: RangeInclusive<f64>) -> Result<f64, String> {
    match text.trim().parse() {
        Ok(number) if range.contains(&number) => Ok(number),
        _ => {
            let (min, max) = range.into_inner();
            Err(format!("{key}: expected a number from {min} to {max}, found \"{text}\""))
        }
    }
}
