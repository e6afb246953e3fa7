//! The names that learning platforms give to a student's folders and files.

use std::ffi::OsStr;
use std::path::Path;
use std::sync::LazyLock;

use regex_lite::Regex;

use crate::judge::pattern;

/// `NAME_ID_assignsubmission_PLUGIN`, as a folder or with `_FILE` after it.
static MOODLE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?s)^(.+?)_assignsubmission_[a-z0-9]+(?:_(.*))?$"));
/// `TITLE_USER_attempt_TIME_FILE`, and a receipt that ends in `TIME.txt`. "attempt" is translated.
static BLACKBOARD: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?s)^(.+?)_(\d{4}(?:-\d\d){5})(?:_(.+)|\.txt)$"));
/// `NAME_USER_ATTACHMENT_FILE`, or `NAME_USER_text.html`. `LATE` may come before the user's number.
/// Under anonymous marking, `anon_ID` stands for both the name and that number.
static CANVAS: LazyLock<Regex> = LazyLock::new(|| {
    let student = r"(?:LATE_)?(anon_[[:alnum:]]+)|(.*?)(?:_LATE)?(_[1-9]\d*)";
    pattern(&format!(r"(?s)^(?:{student})_(?:([1-9]\d*)_(.+)|(text\.html|link\.html))$"))
});
/// What Canvas adds to the name of a file if the student has uploaded one of that name before.
static CANVAS_COPY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?s)^(.+?)-(?:([1-9]\d?)|[[:xdigit:]]{8}-[-[:xdigit:]]{27})((?:\.[[:alpha:]][[:alnum:]]*)+)$",
    )
});
/// ILIAS's `LAST_FIRST_LOGIN_ID`.
static ILIAS: LazyLock<Regex> = LazyLock::new(|| pattern(r"^.*_.*_.+_\d+$"));
/// The folders of Gradescope, and of an ILIAS team.
static NUMBERED: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:submission_|Team )\d+$"));

/// The files of peer reviews, which ILIAS puts beside the folder of submissions.
pub const ILIAS_REVIEWS: &str = "Feedback_files";

/// What a name says that has the student's before the file's own.
#[derive(Default)]
pub struct Prefixed {
    pub student: String,
    /// `None` for a receipt, or a folder.
    pub file: Option<String>,
    /// From Blackboard alone: the time of the attempt, which sorts as text.
    pub attempt: Option<String>,
    /// From Canvas alone: the number of the upload, which grows.
    pub upload: Option<u64>,
}

impl Prefixed {
    pub fn parse(name: &str) -> Option<Self> {
        let text = |part: Option<regex_lite::Match>| part.map(|part| part.as_str().to_owned());
        if let Some(found) = MOODLE.captures(name) {
            let file = text(found.get(2)).filter(|file| !file.is_empty());
            return Some(Self { student: found[1].into(), file, ..Self::default() });
        }
        if let Some(found) = BLACKBOARD.captures(name) {
            let student = found[1].strip_suffix("_attempt").unwrap_or(&found[1]).into();
            let attempt = text(found.get(2));
            return Some(Self { student, file: text(found.get(3)), attempt, upload: None });
        }
        let found = CANVAS.captures(name)?;
        let student = (1..=3).filter_map(|group| text(found.get(group))).collect();
        let file = text(found.get(5).or(found.get(6)));
        let upload = found.get(4).and_then(|number| number.as_str().parse().ok()).unwrap_or(0);
        Some(Self { student, file, attempt: None, upload: Some(upload) })
    }
}

pub fn is_prefixed(name: &OsStr) -> bool {
    Prefixed::parse(&name.to_string_lossy()).is_some()
}

/// Whether a platform has named the folder of a student or a team so.
pub fn is_student_folder(name: &OsStr) -> bool {
    is_surely_student_folder(name) || ILIAS.is_match(&name.to_string_lossy())
}

/// As [`is_student_folder`], without the names of ILIAS, which a wrapper may well have too.
pub fn is_surely_student_folder(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    MOODLE.is_match(&name) || NUMBERED.is_match(&name)
}

/// The outermost student that the platform's names in the `path` of a file speak of.
pub fn student_in(path: &Path) -> Option<String> {
    let folder = path.parent()?.iter().find(|name| is_student_folder(name));
    let name = folder.or(path.file_name())?.to_string_lossy();
    let prefixed = Prefixed::parse(&name).map(|prefixed| prefixed.student);
    prefixed.or_else(|| folder.map(|_| name.into_owned()))
}

/// If Canvas may have named `file` after an earlier upload, the name of that, and the number of this
/// copy. From the eighth on, a copy has a UUID instead.
pub fn before_canvas_copy(file: &str) -> Option<(String, usize)> {
    let found = CANVAS_COPY.captures(file)?;
    let number = found.get(2).and_then(|number| number.as_str().parse().ok()).unwrap_or(8);
    Some((format!("{}{}", &found[1], &found[3]), number))
}

/// The name of a `file` in `folder`, if ILIAS has marked it as late: `Late Submission - FILE`, in the
/// teacher's language.
pub fn before_ilias_lateness<'a>(folder: &str, file: &'a str) -> Option<&'a str> {
    file.split_once(" - ").filter(|_| ILIAS.is_match(folder)).map(|(_, own)| own)
}

/// The length of the assignment's title, with which the names of all Blackboard `students` start.
pub fn title_len<'a>(mut students: impl Iterator<Item = &'a str>) -> usize {
    let Some(first) = students.next() else { return 0 };
    let common = |other: &str| first.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count();
    let len = students.map(common).min().unwrap_or(first.len());
    first.as_bytes()[..len].iter().rposition(|&byte| byte == b'_').map_or(0, |end| end + 1)
}
