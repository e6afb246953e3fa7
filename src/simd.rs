//! The SIMD levels that this CPU has.

use std::{fmt, str::FromStr};

use fearless_simd::Level;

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
        let found = levels.into_iter().filter(|(_, vectors)| vectors.is_some());
        [Self::SCALAR].into_iter().chain(found.map(|(name, vectors)| Self { name, vectors }))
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

/// Asks for the cache line some way past `bytes`, which need not exist.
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
