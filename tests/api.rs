//! The public items of the first release, with their types and traits. A break fails to compile.

use std::fmt::{Debug, Display};
use std::fs::File;
use std::hash::Hash;
use std::io::{self, Write};
use std::ops::{AddAssign, Range};
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::Path;
use std::str::FromStr;

use vici::caesar::crack::{Candidate, Crack, Language, Ranking};
use vici::caesar::{self, Cases, Encoding, Shift, Text};
use vici::conquest::{self, Action, Batch, Effect, Fight, Format, Outcome, Side, Turn, Verdict};
use vici::{Error, Input, InputError, Options, Output, Result, Shard, SimdLevel};

macro_rules! implement {
    ($($type:ty),+: $($bound:tt)+) => {
        const _: () = {
            const fn check<T: $($bound)+>() {}
            check_each!($($type),+);
        };
    };
}
macro_rules! check_each {
    ($($type:ty),+) => { $(check::<$type>();)+ };
}

trait Plain: Clone + Debug + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + 'static {}
impl<T: Clone + Debug + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + 'static> Plain for T {}

implement!(Options, Text, Crack, Ranking, Batch: Plain);
implement!(Shift, Encoding, Language, Action, Side, Effect, Verdict, Outcome, Turn: Plain + Copy + Eq + Hash);
implement!(Shard, SimdLevel, Format, caesar::Summary, conquest::Summary: Plain + Copy + Eq);
implement!(Candidate: Plain + Copy + PartialEq);
implement!(Fight: Plain + Eq + Hash);
implement!(InputError: Plain + Eq + std::error::Error);
implement!(Error: std::error::Error + From<InputError> + Send + Sync + Unpin + 'static);
implement!(Options, Encoding, Cases, Crack, Batch, Format, caesar::Summary, conquest::Summary: Default);
implement!(Shard, SimdLevel, Language, Action, Verdict, Fight: Display);
implement!(Shard, SimdLevel, Encoding, Language: FromStr<Err = Error>);
implement!(conquest::Summary: AddAssign);
implement!(Cases: Debug + Send + Sync + Unpin);
implement!(Input<'static>: Debug + Send + Unpin);
implement!(Output: Debug + Write + Send + Sync + Unpin + RefUnwindSafe);

/// A writer that is `Send` and nothing more.
type Writer = Box<dyn Write + Send>;

const _: Result<u8, io::Error> = std::result::Result::Ok(0);

const _: fn(&'static Path) -> Result<Input<'static>> = Input::open;
const _: fn() -> Result<Input<'static>> = Input::stdin;
const _: fn(File) -> Result<Input<'static>> = Input::from_file;
const _: for<'a> fn(&'a [u8]) -> Input<'a> = |bytes| Input::from_bytes(bytes);
const _: for<'a> fn(Box<dyn io::Read + Send + 'a>) -> Input<'a> =
    |reader| Input::from_reader(reader);
const _: fn(Input<'static>, fn(u64)) -> Input<'static> = Input::on_progress;
const _: fn(&Input<'static>) -> Option<u64> = Input::size;

const _: fn() -> Result<Output> = Output::stdout;
const _: [fn(String) -> Result<Output>; 3] = [Output::create, Output::create_new, Output::replace];
const _: fn(&mut Output, u64) = Output::reserve;
const _: fn(Output) -> Result<()> = Output::finish;

const _: fn() -> Options = Options::new;
const _: [fn(Options, usize) -> Options; 2] = [Options::threads, Options::chunk_size];
const _: fn(Options, SimdLevel) -> Options = Options::simd;
const _: fn(Options, bool) -> Options = Options::mmap;
const _: fn(Options, Shard) -> Options = Options::shard;
const _: fn(&Options) -> usize = Options::thread_count;

const _: fn(u64, u64) -> Result<Shard> = Shard::new;
const _: fn(Shard, u64) -> Range<u64> = Shard::range;

const _: SimdLevel = SimdLevel::SCALAR;
const _: fn() -> SimdLevel = SimdLevel::best;
const _: fn() -> Vec<SimdLevel> = SimdLevel::available;
const _: fn(SimdLevel) -> &'static str = SimdLevel::name;

const _: [fn(io::Error) -> Error; 2] = [Error::Read, Error::Write];
const _: fn(InputError) -> Error = Error::Input;
const _: fn(String) -> Error = Error::Argument;
const _: [Error; 3] = [Error::Changed, Error::NoLetters, Error::CribNotFound];
const _: fn(Error) -> (Option<&'static str>, Option<u64>) = |error| match error {
    Error::Unsplittable { reason, .. } => (Some(reason), None),
    Error::OutOfMemory { line, .. } => (None, Some(line)),
    _ => (None, None),
};
const _: fn(&InputError) -> u64 = InputError::line;
const _: fn(&InputError) -> Option<u64> = InputError::case;
const _: fn(&InputError) -> &str = InputError::cause;

const _: [Shift; 3] =
    [Shift::new(1_i64), Shift::with_digits(1_i64, 1_i64), Shift::printable(1_i64).inverse()];
const _: fn(Shift, u8) -> u8 = Shift::byte;
const _: fn(Shift, &mut [u8]) = Shift::apply;
const _: fn(Shift, &[u8], &mut [u8]) -> Result<()> = Shift::apply_into;
const _: fn(caesar::Summary) -> [u64; 2] = |summary| [summary.bytes, summary.cases];

const _: fn(Shift) -> Text = Text::new;
const _: fn(Text, Encoding) -> Text = Text::encoding;
const _: fn(&Text, Input<'_>, Writer, &Options) -> Result<caesar::Summary> = Text::run;
const _: fn() -> Cases = Cases::new;
const _: fn(Cases, fn(i64) -> Shift) -> Cases = Cases::shift_with;
const _: fn(Cases, Encoding) -> Cases = Cases::encoding;
const _: fn(&Cases, Input<'_>, Writer, &Options) -> Result<caesar::Summary> = Cases::run;

const _: fn() -> Crack = Crack::new;
const _: fn(Crack, Language) -> Crack = Crack::language;
const _: fn(Crack, &'static str) -> Crack = Crack::crib;
const _: fn(Crack, bool) -> Crack = Crack::all_matches;
const _: fn(Crack, Encoding) -> Crack = Crack::encoding;
const _: fn(&Crack, Input<'_>) -> Result<Ranking> = Crack::rank;
const _: fn(&Crack, &mut Input<'_>) -> Result<Ranking> = Crack::rank_and_keep;
const _: fn(Language) -> &'static str = Language::code;
const _: fn(&Ranking) -> Candidate = Ranking::best;
const _: fn(&Ranking) -> bool = Ranking::is_sure;
const _: fn(&Ranking) -> &[Candidate] = Ranking::candidates;
const _: fn(&Ranking, Candidate) -> Vec<u8> = Ranking::preview;
const _: fn(Candidate) -> Shift = Candidate::decoder;
const _: fn(Candidate) -> (u8, Language, f64) = |it| (it.key, it.language, it.confidence);

const _: fn() -> Batch = Batch::new;
const _: fn(Batch, Format) -> Batch = Batch::format;
const _: fn(Batch, &'static Path) -> Batch = Batch::name;
const _: fn(&Batch, Input<'_>, Writer, &Options) -> Result<conquest::Summary> = Batch::run;
type OnError = Box<dyn FnMut(InputError) + Send>;
const _: fn(&Batch, Input<'_>, Writer, &Options, OnError) -> Result<conquest::Summary> =
    Batch::run_past_errors;
type Visit = Box<dyn FnMut(&Fight) -> Result<(), Failure> + Send>;
type Failure = Box<dyn std::error::Error + Send + Sync>;
const _: fn(Input<'_>, Visit) -> Result<(), Failure> = conquest::for_each_fight::<Failure>;
const _: fn(conquest::Summary) -> [u64; 6] =
    |it| [it.bytes, it.cases, it.victories, it.defeats, it.ties, it.errors];

const _: fn(u64, Vec<Action>, Vec<Action>) -> Result<Fight> = Fight::new;
const _: fn(&Fight) -> u64 = Fight::health;
const _: [fn(&Fight) -> &[Action]; 2] = [Fight::player, Fight::enemy];
const _: fn(&Fight) -> Box<dyn Iterator<Item = Turn> + Send + Sync + '_> =
    |it| Box::new(it.turns());
const _: fn(&Fight) -> Outcome = Fight::decide;
const _: fn(Action) -> u64 = Action::damage;
const _: &str = Verdict::Tie.as_str();
const _: fn(Outcome) -> (Verdict, u64, [i64; 2]) =
    |it| (it.verdict, it.round, [it.player_health, it.enemy_health]);
const _: fn(Turn) -> (u64, Side, Action, Effect) = |it| (it.round, it.side, it.action, it.effect);
const _: fn(Turn) -> [i64; 2] = |it| [it.player_health, it.enemy_health];

// These four may be matched without a wildcard, so they can gain no variant.
const _: fn(Action) -> u64 = |(Action::Attack(damage) | Action::Dodge(damage))| damage;
const _: fn(Side) = |(Side::Player | Side::Enemy)| {};
const _: fn(Effect) = |(Effect::Hit | Effect::Missed | Effect::Dodged | Effect::Stumbled)| {};
const _: fn(Verdict) = |(Verdict::Victory | Verdict::Defeat | Verdict::Tie)| {};

#[test]
fn constants_and_discriminants_keep_their_values() {
    use Encoding::{Auto, Big5, Bytes, Cp949, Gbk, ShiftJis, Utf16Be, Utf16Le};
    use Language::{English, French, German, Spanish};

    assert_eq!([conquest::MAX_ROUNDS, conquest::MAX_VALUE], [10_u64.pow(8), 10_u64.pow(18)]);
    let encodings = [Auto, Bytes, Utf16Le, Utf16Be, Cp949, ShiftJis, Gbk, Big5];
    assert_eq!(encodings.map(|it| it as u8), [0, 1, 2, 3, 4, 5, 6, 7]);
    assert_eq!([English, German, French, Spanish].map(|it| it as u8), [0, 1, 2, 3]);
    assert_eq!([Format::Verdicts, Format::Json, Format::Silent].map(|it| it as u8), [0, 1, 2]);
    assert_eq!([Verdict::Victory, Verdict::Defeat, Verdict::Tie].map(|it| it as u8), [0, 1, 2]);
}
