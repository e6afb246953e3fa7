//! Sources in each language, as programs and as functions.

use super::support::{SHELL, one_case};
use crate::support::{Scratch, has, json, utf16};

/// One batch with spaces at both ends, a blank line and a CRLF, so that each source runs once.
fn caesar_set() -> Scratch {
    Scratch::with(&[("s/1.in", "1   a z \n\n25  \r\n2 Y\n"), ("s/1.out", "  b a \n \nA\n")])
}

/// Grades `sources`, each of which must get its verdict with a detail that holds the given texts.
#[track_caller]
fn assert_grades(sources: &[(&str, &str, &str, &[&str])]) {
    let dir = caesar_set();
    sources.iter().for_each(|(name, text, ..)| dir.write(format!("c/{name}"), text));
    let report = json(&dir.run("vici judge grade caesar c --set s --time-limit 60 --json").stdout);
    for (name, _, verdict, details) in sources {
        let rows = report["submissions"].as_array().unwrap();
        let row = rows.iter().find(|row| row["submission"] == format!("c/{name}")).unwrap();
        let detail = format!("{} {}", row["detail"].as_str().unwrap(), row["hint"]);
        assert!(
            row["verdict"] == *verdict && details.iter().all(|text| detail.contains(text)),
            "{row:#}"
        );
    }
    assert_eq!(dir.ok("find c -type f | wc -l").trim(), sources.len().to_string());
}

const C_FUNCTION: &str = r#"#include <stdio.h>
#include <string.h>
char *solution(const char *s, int n) {
    char *out = strdup(s);
    puts("debugging");
    for (char *c = out; *c; c++)
        if (*c != ' ') *c = (*c & 96) + 1 + ((*c & 31) - 1 + n) % 26;
    return out;
}
"#;

#[test]
fn c() {
    let with_examples = format!("{C_FUNCTION}int main(void) {{ puts(solution(\"AB\", 1)); }}");
    assert_grades(&[
        ("-a \"function\".c", C_FUNCTION, "AC", &[]),
        (
            "name.c",
            "int index;\nchar *solution(const char *s, int n) { return 0; }",
            "WA",
            &["(null)"],
        ),
        (
            "pause.c",
            &format!("{C_FUNCTION}int main() {{ getchar(); }}"),
            "WA",
            &["--style function"],
        ),
        ("examples.c", &with_examples, "AC", &[]),
        ("program.c", "#include <stdio.h>\nint main() { puts(\"  b a \\n \\nA\"); }", "AC", &[]),
        ("null.c", "char *solution(const char *s, int n) { return 0; }", "WA", &["(null)"]),
        ("typo.c", "char *solution(const char *s, int n) {\n  return t;\n}", "CE", &["typo.c:2:"]),
        (
            "open.c",
            "char *solution(const char *s, int n) {\n  return 0;\n",
            "CE",
            &["open.c:2:", "end of input"],
        ),
        (
            "file.c",
            "#include <stdio.h>\nint main() { fopen(\"input.txt\", \"r\"); }",
            "WA",
            &["open input.txt"],
        ),
    ]);
}

#[test]
fn cpp() {
    let function = "#include <string>\n#include <cstdio>\nint noise = std::puts(\"debugging\");
        #define int long long
        std::string solution(const std::string &s, int n) {
            std::string out;
            for (char c : s) out += c == ' ' ? c : (c & 96) + 1 + ((c & 31) - 1 + n) % 26;
            return out;
        }";
    if has("C++", "c++") {
        assert_grades(&[
            ("function.cpp", function, "AC", &[]),
            ("upper.C", function, "AC", &[]),
            ("throws.CC", "int main() { throw 1; }", "RTE", &["SIGABRT", "int"]),
            ("typo.cxx", "int main() {\n  return 0\n}", "CE", &["typo.cxx:2:", "error"]),
        ]);
    }
}

#[test]
fn rust() {
    if has("Rust", "rustc") {
        assert_grades(&[
            ("week 1.v2.rs", "fn main() { println!(\"  b a \\n \\nA\") }", "AC", &[]),
            (
                "panics.rs",
                "fn main() {\n    panic!(\"no rounds\")\n}",
                "RTE",
                &["panics.rs:2:5: no rounds"],
            ),
            ("typo.rs", "fn main() {\n    x\n}", "CE", &["typo.rs:2:5: error[E0425]"]),
        ]);
    }
}

#[test]
fn go() {
    let program = "package main\nimport \"fmt\"\nfunc main() { fmt.Println(\"  b a \\n \\nA\") }";
    let panics = "package main\nfunc main() {\n\tvar a []int\n\ta[1] = 0\n}";
    if has("Go", "go") {
        assert_grades(&[
            ("week_test.go", program, "AC", &[]),
            ("panics.go", panics, "RTE", &["panic: runtime error: index", "(panics.go:4)"]),
            ("typo.go", "package main\nfunc main() { x() }", "CE", &["typo.go:2:", "undefined"]),
        ]);
    }
}

#[test]
fn csharp() {
    let class = |body| format!("using System;\nclass A {{ static void Main() {{\n{body} }} }}");
    if has("C#", "mcs") {
        assert_grades(&[
            ("week 1.cs", &class("Console.WriteLine(\"  b a \\n \\nA\");"), "AC", &[]),
            (
                "throws.cs",
                &class("throw new Exception(\"no rounds\");"),
                "RTE",
                &["System.Exception: no rounds", "(throws.cs:3)"],
            ),
            (
                "judged.cs",
                &class("#if ONLINE_JUDGE\nConsole.WriteLine(\"  b a \\n \\nA\");\n#endif\n"),
                "AC",
                &[],
            ),
            ("typo.cs", &class("x();"), "CE", &["typo.cs(3,1): error CS0103"]),
        ]);
    }
}

#[test]
fn a_javascript_solution_may_be_a_method() {
    let body = "(s, n) { return s.replace(/\\S/g, (c) => this.move(c.charCodeAt(0), n)) }";
    let move_by =
        "move(c, n) { return String.fromCharCode((c & 96) + 1 + (((c & 31) - 1 + n) % 26)) }";
    let members = format!("solution{body}\n{move_by}");
    if has("JavaScript", "node") {
        assert_grades(&[
            ("class.js", &format!("class Other {{}}\nclass Answer {{ {members} }}"), "AC", &[]),
            (
                "static.js",
                &format!("class A {{ static solution{body} static {move_by} }}"),
                "AC",
                &[],
            ),
            ("field.js", &format!("class A {{ solution = function{body}; {move_by} }}"), "AC", &[]),
            ("object.js", &format!("const answer = {{ solution{body}, {move_by} }}"), "AC", &[]),
            ("exported.js", &format!("module.exports = class {{ {members} }}"), "AC", &[]),
            (
                "heir.js",
                &format!("class A {{ solution() {{}} }} class 답 extends A {{ {members} }}"),
                "AC",
                &[],
            ),
            ("named.mjs", &format!("export default class A {{ {members} }}"), "AC", &[]),
            ("unnamed.mjs", &format!("export default class {{ {members} }}"), "AC", &[]),
            ("default.mjs", "const solution = () => 7\nexport default solution", "WA", &["\"7\""]),
        ]);
    }
}

#[test]
fn python() {
    let function = "from string import ascii_lowercase as low, ascii_uppercase as up
def solution(s, n):
    print('debugging')
    return s.translate(str.maketrans(low + up, low[n:] + low[:n] + up[n:] + up[:n]))
print(solution('AB', 1))
if __name__ == '__main__':
    exit(1)";
    if has("Python", "python3") {
        assert_grades(&[
            ("string.py", function, "AC", &[]),
            ("three.py3", function, "AC", &[]),
            ("program.py", "def solution(): input()\nprint('  b a \\n \\nA')", "AC", &[]),
            (
                "habit.py",
                "from sys import stdin\ndef solution(s, n): return 7",
                "WA",
                &["found \"7\""],
            ),
            ("none.py", "def solution(s, n): pass", "WA", &["found \"None\""]),
            (
                "raises.py",
                "def solution(s, n):\n    return s[99]",
                "RTE",
                &["IndexError: ", "(raises.py:2)"],
            ),
            ("typo.py", "x = 1\ndef solution(s, n)", "CE", &["SyntaxError: ", "(typo.py:2)"]),
            ("old.py", "#!/usr/bin/python2\nprint 1", "SKIP", &["Python 2"]),
            ("file.py", "open('input.txt')", "RTE", &["FileNotFoundError", "standard input"]),
        ]);
    }
}

#[test]
fn javascript() {
    let function = "const solution = (s, n) => {
        console.log('debugging');
        const move = (c) => (c & 96) + 1 + (((c & 31) - 1 + n) % 26);
        return s.replace(/\\S/g, (c) => String.fromCharCode(move(c.charCodeAt(0))));
    };";
    if has("JavaScript", "node") {
        assert_grades(&[
            (
                "function.js",
                &format!("{function} module.exports = solution; // the end"),
                "AC",
                &[],
            ),
            ("module.mjs", &format!("export {function}"), "AC", &[]),
            (
                "imports.mjs",
                &format!("import {{ ok as is }} from 'assert';\nexport {function}"),
                "AC",
                &[],
            ),
            (
                "whole.js",
                "module.exports = function solution() { return 7 }",
                "WA",
                &["found \"7\""],
            ),
            ("program.js", "console.log('  b a \\n \\nA')", "AC", &[]),
            ("list.js", "function solution(s, n) { return [s] }", "WA", &["found \"[ "]),
            (
                "throws.js",
                "function solution(s) {\n  return s.a.b\n}",
                "RTE",
                &["TypeError: ", "(throws.js:2)"],
            ),
            ("typo.js", "\nfunction solution(s n) {}", "CE", &["SyntaxError: ", "(typo.js:2)"]),
        ]);
    }
}

#[test]
fn java() {
    let function = "\u{feff}package week.one;
        class Helper {}
        public class Answer {
            private String solution(String s, int n) {
                System.out.println(\"디버그\");
                char[] text = s.toCharArray();
                for (int i = 0; i < text.length; i++)
                    if (text[i] != ' ') text[i] = (char) ((text[i] & 96) + 1 + ((text[i] & 31) - 1 + n) % 26);
                return new String(text);
            }
        }";
    let temporary = "class A { String solution(String s, int n) throws Exception {
        return java.io.File.createTempFile(\"any\", null).exists() ? \"made\" : s; } }";
    let throws =
        "package p; class A {}\nclass B { public static void main(String[] a) {\n a[1] = null; } }";
    if has("Java", "javac") {
        assert_grades(&[
            ("week 1.java", function, "AC", &[]),
            (
                "inner.java",
                "class A { class B { String solution(String s, int n) { return \"7\"; } } }",
                "WA",
                &["found \"7\""],
            ),
            ("temporary.java", temporary, "WA", &["found \"made\""]),
            ("throws.java", throws, "RTE", &["ArrayIndexOutOfBoundsException", "(throws.java:3)"]),
            ("typo.java", "public class Main {\n int x\n}", "CE", &["typo.java:2: error: "]),
        ]);
    }
}

#[test]
fn a_source_may_be_saved_in_any_usual_way() {
    let dir = caesar_set();
    dir.write("c/utf16.c", utf16(&C_FUNCTION.replace('\n', "\r\n")));
    dir.write("c/legacy.c", [b"// \xbd\xc3\xc0\xfa\n", C_FUNCTION.as_bytes()].concat());
    dir.ok("vici judge grade caesar c --set s --time-limit 60");
}

#[test]
fn java_and_csharp_may_be_in_windows_1252() {
    let dir = Scratch::with(&[("s/1.in", ""), ("s/1.out", "función€")]);
    let java = b"class A\xf1o { public static void main(String[] a) { System.out.print(\"funci\xf3n\x80\"); } }";
    let csharp = b"class A { static void Main() { System.Console.Write(\"funci\xf3n\x80\"); } }";
    for (tool, name, text) in [("javac", "a.java", &java[..]), ("mcs", "a.cs", csharp)] {
        if has("a language", tool) {
            dir.write(name, text);
            dir.ok(&format!("vici judge test any --set s --time-limit 60 {name}"));
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn each_build_starts_with_a_copy_of_the_probes_cache() {
    let dir = one_case();
    let compile = "compile = ['sh', '-c', 'mkdir -p ~/.cache; cat $0 >>~/.cache/all', '{source}']";
    let run = "run = ['sh', '{folder}/.cache/all']\nprobe = \"word=TIE\\n\"";
    dir.write("l.toml", format!("[sh]\nextensions = ['sh']\n{compile}\n{run}"));
    dir.ok("mkdir c; echo 'echo $word' | tee c/a.sh >c/b.sh");
    dir.ok("vici judge grade conquest c --set s --time-limit 60 --languages l.toml");
}

#[test]
fn style_overrides_the_guess() {
    let dir = caesar_set();
    dir.write("both.c", format!("{C_FUNCTION}int main(void) {{ return getchar(); }}"));
    dir.write("a.rs", "");
    let test = "vici judge test caesar --set s --time-limit 60";
    assert!(dir.faults(&format!("{test} both.c")).starts_with("RTE"));
    dir.ok(&format!("{test} both.c --style function"));
    dir.write("function.c", C_FUNCTION);
    assert!(dir.faults(&format!("{test} function.c --style program")).starts_with("CE "));
    dir.fails(&format!("{test} a.rs --style function"), "cannot call a function in rust");
    dir.fails("vici judge test conquest both.c --style function", "no function to call");
}

#[test]
fn what_a_function_prints_is_shown_as_standard_error() {
    let dir = Scratch::with(&[("a.c", &C_FUNCTION.replace("% 26", "% 27"))]);
    let report = dir.faults("vici judge test caesar a.c --fail-fast --time-limit 60");
    assert!(
        report.contains(
            "Input:\n  1 z\nExpected:\n  a\nActual:\n  {\nStandard error:\n  debugging\n"
        ),
        "{report}"
    );
}

#[test]
fn a_table_adds_languages_and_changes_keys() {
    let dir = one_case();
    dir.write("a.sh", "echo TIE");
    dir.write("a.c", "int main() { return 1; }");
    dir.write("box/wrap", "#!/bin/sh\ntest -x \"$1\" && test $# = 1 && echo TIE");
    dir.write(
        "box/l.toml",
        format!("version = 1\n{SHELL}[c]\nrun = ['./wrap', '{{program}}', '-m{{memory}}']"),
    );
    let test = "chmod +x box/wrap; vici judge test conquest --set s --time-limit 60";
    dir.ok(&format!("{test} --languages box/l.toml a.sh && {test} --languages box/l.toml a.c"));
    dir.fails(
        &format!("{test} a.sh"),
        "a.sh: no language is known for .sh; see --languages, or put `--`",
    );
    for (table, message) in [
        ("version = 2", "l.toml: this vici reads only `version = 1`"),
        ("\n[sh", "l.toml: line 2: "),
        ("[sh]\nextensions = ['sh']", "[sh]: missing field `run`"),
        ("[c]\nrnu = []", "[c]: unknown field `rnu`"),
        ("[c]\nrun = []", "[c]: `run` names no program"),
        ("[c]\nfunction = '('", "[c]: "),
        ("[c]\ncompile = ['no-such-compiler']", "a.c: no-such-compiler is not installed"),
    ] {
        dir.write("l.toml", table);
        dir.fails(&format!("{test} --languages l.toml a.c"), message);
    }
}

#[test]
fn a_new_language_may_have_a_driver_whose_other_braces_stay() {
    let table = r#"[sh]
extensions = ['sh']
run = ['sh', '{source}']
function = 'solution\(\)'
drivers.caesar = """
. "$(dirname "$0")/{file}"
while read -r places text; do solution "${places}" "${text}"; done
"""
"#;
    let function = r#"solution() { test "$1" = 1 && echo "$2" | tr a-y b-z; }"#;
    let dir = Scratch::with(&[("s/1.in", "1 ab\n"), ("s/1.out", "bc\n"), ("l.toml", table)]);
    dir.write("found.sh", function);
    dir.write("missed.sh", function.replace("solution()", "solution ()"));
    let test = "vici judge test caesar --set s --time-limit 60 --languages l.toml";
    dir.ok(&format!("{test} found.sh"));
    assert!(dir.faults(&format!("{test} missed.sh")).starts_with("WA"));
    dir.ok(&format!("{test} missed.sh --style function"));
}

#[test]
fn a_compiler_runs_once_and_under_a_time_limit() {
    let dir = Scratch::with(&[("a.sh", "$VICI conquest")]);
    let test = "vici judge test conquest a.sh --languages l.toml --time-limit 60 --json";
    dir.write(
        "l.toml",
        format!("{SHELL}compile = ['sh', '-c', 'echo once >>\"$0\"/log', '{{origin}}']"),
    );
    dir.ok(&format!("VICI=vici {test} --no-sandbox"));
    assert_eq!(dir.read("log"), "once\n");
    dir.write("l.toml", format!("{SHELL}compile = ['sleep', '600']\ncompile_seconds = 1"));
    let report = json(&dir.faults(test));
    assert!(
        report["verdict"] == "CE"
            && report["compile_error"] == "the compiler was stopped after 1 s"
    );
}

#[test]
fn what_is_wrong_with_the_machine_or_a_path_is_not_the_submissions_fault() {
    let dir = caesar_set();
    dir.write("c/a.c", C_FUNCTION);
    dir.write("bin/cc", "#!/bin/sh\necho 'shim: cc is not installed' >&2; exit 127");
    let table =
        dir.faults("chmod +x bin/cc; PATH=$PWD/bin:$PATH vici judge grade caesar c --set s --csv");
    assert!(table.contains("c/a.c,c,SKIP") && table.contains("cc is not installed"), "{table}");
    // This one fails as it would for a mistake in the source.
    dir.write("bin/cc", "#!/bin/sh\necho 'error: no licence' >&2; exit 1");
    dir.write("l.toml", "[c]\nrun = ['false']\n");
    for (command, reason) in [
        ("PATH=$PWD/bin:$PATH vici judge grade", "fails in the sandbox: error: no licence"),
        ("PATH=$PWD/bin:$PATH vici judge grade --no-sandbox", "fails here: error: no licence"),
        ("vici judge grade --languages l.toml", "fails in the sandbox: exit status: 1"),
    ] {
        let table = dir.faults(&format!("{command} caesar c --set s --csv"));
        assert!(table.contains("c/a.c,c,SKIP") && table.contains(reason), "{table}");
    }
    let unprobed =
        "echo 'probe = \"\"' >>l.toml; vici judge grade caesar c --set s --languages l.toml";
    assert!(dir.faults(unprobed).contains("1 RTE"));
    assert_eq!(dir.run("vici judge grade caesar mistyped/ --set s").code, Some(2));
}

#[test]
fn a_checker_may_import_its_neighbours_and_one_that_does_not_parse_has_failed() {
    let dir = caesar_set();
    dir.write("broken", "#!/bin/sh\nif true; then\n");
    dir.fails(
        "chmod +x broken; vici judge test any --set s --checker broken -- cat",
        "the checker",
    );
    if has("Python", "python3") {
        dir.write("k/neighbour.py", "");
        dir.write("k/check.py", "import neighbour");
        dir.ok("vici judge test any --set s --time-limit 60 --checker k/check.py -- cat");
        dir.write("a.py", "");
        dir.ok("vici judge test any --set s --time-limit 60 --checker k/check.py a.py");
    }
}

#[test]
fn a_numbered_input_with_no_answer_is_not_passed_over_in_silence() {
    let dir = Scratch::with(&[("s/in_1.txt", "1"), ("s/out_1.txt", "1"), ("s/in_2.txt", "2")]);
    assert!(dir.run("vici judge test any --set s -- cat").stderr.contains("such as in_2.txt"));
}
