//! The SIMD levels that this CPU has, and what the kernels of both jobs share.

use std::{fmt, iter, str::FromStr};

use fearless_simd::{Level, prelude::*, u8x64};

use crate::Error;

/// An instruction set that this CPU is known to have, or plain scalar code.
///
/// Every level gives the same results.
///
/// ```
/// use vici::SimdLevel;
///
/// assert_eq!("scalar".parse::<SimdLevel>()?, SimdLevel::SCALAR);
/// assert!(SimdLevel::available().contains(&SimdLevel::best()));
/// # Ok::<(), vici::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct SimdLevel {
    name: &'static str,
    /// The proof of CPU support that the kernels dispatch on. `None` is scalar.
    pub(crate) vectors: Option<Level>,
}

impl SimdLevel {
    /// The scalar reference code: one byte, or one line, at a time.
    pub const SCALAR: Self = Self { name: "scalar", vectors: None };

    /// The fastest level of this CPU.
    pub fn best() -> Self {
        Self::detect().last().unwrap_or(Self::SCALAR)
    }

    /// Every level of this CPU, from `scalar` to the widest.
    pub fn available() -> Vec<Self> {
        Self::detect().collect()
    }

    /// One of `scalar`, `portable`, `sse2`, `sse4.2`, `avx2`, `avx512` and `neon`.
    pub fn name(self) -> &'static str {
        self.name
    }

    fn detect() -> impl Iterator<Item = Self> {
        #[allow(unused_variables, reason = "some targets have no level but the portable one")]
        let cpu = Level::new();
        let levels = [
            ("portable", Some(Level::fallback())),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            ("sse2", cpu.as_sse2().map(Level::Sse2)),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            ("sse4.2", cpu.as_sse4_2().map(Level::Sse4_2)),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            ("avx2", cpu.as_avx2().map(Level::Avx2)),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            ("avx512", cpu.as_avx512().map(Level::Avx512)),
            #[cfg(target_arch = "aarch64")]
            ("neon", cpu.as_neon().map(Level::Neon)),
        ];
        let supported = levels.into_iter().filter(|(_, vectors)| vectors.is_some());
        iter::once(Self::SCALAR).chain(supported.map(|(name, vectors)| Self { name, vectors }))
    }
}

impl FromStr for SimdLevel {
    type Err = Error;

    /// Takes the [name](Self::name) of a level that this CPU has, or `auto` for the best.
    fn from_str(name: &str) -> Result<Self, Error> {
        if name == "auto" {
            return Ok(Self::best());
        }
        Self::detect().find(|level| level.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
            let names: Vec<_> = Self::detect().map(Self::name).collect();
            Error::Argument(format!("expected auto or a level of this CPU: {}", names.join(", ")))
        })
    }
}

impl PartialEq for SimdLevel {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for SimdLevel {}

impl fmt::Display for SimdLevel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

impl fmt::Debug for SimdLevel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

/// Prefetches the cache line a page past `bytes`, which need not exist.
///
/// The hardware's own prefetcher stops at every page's end, and leaves a kernel waiting for memory.
#[inline(always)]
#[cfg_attr(target_arch = "x86_64", expect(unsafe_code))]
pub(crate) fn prefetch_ahead(bytes: &[u8]) {
    let address = bytes.as_ptr().wrapping_add(4096);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, whatever the address, and every x86-64 CPU has it.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// Loads one of a run of blocks, and prefetches a later one.
#[inline(always)]
pub(crate) fn load_block<S: Simd>(simd: S, block: &[u8; 64]) -> u8x64<S> {
    prefetch_ahead(block);
    u8x64::load_array_ref(simd, block)
}

/// Whether a look-up in a table of 16 bytes is one instruction. Elsewhere it is one for each lane.
#[inline(always)]
pub(crate) fn has_byte_shuffle<S: Simd>(simd: S) -> bool {
    match simd.level() {
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        Level::Sse2(_) => false,
        level => !level.is_fallback(),
    }
}

/// A bit for each of the first 64 `bytes` that is the last of its line: LF, or CR with no LF after it.
#[inline(always)]
pub(crate) fn line_ends<S: Simd>(simd: S, bytes: &[u8; 65]) -> u64 {
    let here = u8x64::from_slice(simd, &bytes[..64]);
    let next = u8x64::from_slice(simd, &bytes[1..]);
    (here.simd_eq(b'\n') | (here.simd_eq(b'\r') & !next.simd_eq(b'\n'))).to_bitmask()
}

/// A step that a fast path leaves to slower code.
///
/// Both give the same results, so tests count these steps to tell that the fast path ran.
#[derive(Clone, Copy)]
pub(crate) enum SlowPath {
    /// A line went to a scalar parser.
    Line,
    /// A Caesar case was shifted by a call of its own.
    Shift,
    /// A fight went to the general simulator.
    Fight,
    /// A round was played alone.
    Round,
}

#[cfg(test)]
thread_local!(static SLOW_STEPS: [std::cell::Cell<usize>; 4] = Default::default());

impl SlowPath {
    /// Counts one step in a test, and does nothing elsewhere.
    #[inline(always)]
    pub(crate) fn record(self) {
        #[cfg(test)]
        SLOW_STEPS.with(|steps| steps[self as usize].update(|count| count + 1));
    }

    /// The steps of this kind that `work` takes on this thread.
    #[cfg(test)]
    pub(crate) fn count(self, work: impl FnOnce()) -> usize {
        SLOW_STEPS.with(|steps| steps[self as usize].set(0));
        work();
        SLOW_STEPS.with(|steps| steps[self as usize].get())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The property tests cover whatever the CPU has, so they alone cannot tell that a level ran.
    #[test]
    fn the_best_level_is_the_one_that_this_cpu_should_give() {
        let best = SimdLevel::best().name();
        #[cfg(target_arch = "x86_64")]
        assert_eq!(best.starts_with("avx"), is_x86_feature_detected!("avx2"), "{best}");
        #[cfg(target_arch = "aarch64")]
        assert_eq!(best, "neon");
    }
}
