//! Shrinking crashes, batches, and cases that the original judge would not give.

use serde_json::Value;

use crate::support::{Scratch, TIE, json};

/// What the shell script `program` is shown to fail on, starting from `input`.
fn shrunk(problem: &str, input: &str, program: &str) -> Value {
    let dir = Scratch::with(&[("s/1.in", input), ("a", &format!("cat >$$; {program}"))]);
    dir.ok(&format!("vici judge verify {problem} s --write"));
    let test = format!("vici judge test {problem} --set s --json --time-limit 60 -- sh a");
    json(&dir.faults(&test))["counterexample"].clone()
}

#[test]
fn a_crash_shrinks_to_a_crash() {
    let example = shrunk(
        "caesar",
        "9 The Quick fox\n",
        "grep -q Q $$ && echo no Q >&2 && exit 3; echo wrong",
    );
    assert_eq!(example["input"], "1 Q\n");
    assert!(
        example["verdict"] == "RTE" && example["detail"] == "exit status: 3: no Q",
        "{example}"
    );
}

#[test]
fn any_caesar_case_shrinks() {
    for (input, mishandled, minimal) in [
        ("3 Hello, world\n", ",", "1 ,\n"),
        ("\u{feff}3 one\r\n\r\n-40\tt,wo\r\n5 three", ",", "-1 ,\n"),
        ("300 ééàé\n", "à", "1 à\n"),
    ] {
        let example =
            shrunk("caesar", input, &format!("vici caesar --cases $$ | sed s/{mishandled}/x/"));
        assert!(example["input"] == minimal && example["minimal"] == true, "{example}");
    }
}

#[test]
fn a_batch_shrinks_to_the_cases_that_matter() {
    let batch = format!("{}1 7\nA 3\nD 777\n{}", TIE.repeat(100), TIE.repeat(50));
    let example = shrunk("conquest", &batch, "grep -q 777 $$ || vici conquest $$");
    assert_eq!(example["input"], "1 1\nA 0\nD 777\n");
    let example = shrunk("conquest", &batch, "vici conquest $$ | head -n 1");
    assert_eq!(example["expected"].as_str().unwrap().lines().count(), 2);
}

#[test]
fn a_case_that_fails_only_for_its_form_is_not_called_minimal() {
    let input = TIE.replace('\n', "\r\n");
    let example =
        shrunk("conquest", &input, "tr -d '\\r' <$$ | cmp -s - $$ && vici conquest $$; :");
    assert!(example["input"] == input && example["minimal"] == false, "{example}");
}

#[test]
fn a_long_shrinking_says_so() {
    let dir = Scratch::with(&[("s/1.in", "1 zz\n"), ("s/1.out", "aa\n")]);
    dir.write("a", "sleep 0.2; vici caesar --cases - | sed s/aa/x/");
    let test = "vici judge test caesar --set s -j1 --time-limit 60 -- sh a";
    assert_eq!(dir.run(test).stderr, "vici: 1.in: shrinking, for up to 30 s\n");
}
