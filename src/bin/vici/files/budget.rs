//! A limit on something that files take side by side, such as memory.

use std::sync::{Condvar, Mutex, PoisonError};

use crate::lock;

#[derive(Default)]
pub struct Budget {
    used: Mutex<Used>,
    freed: Condvar,
}

#[derive(Default)]
struct Used {
    amount: u64,
    waiters: usize,
}

/// A part of a budget, which is given back when this is dropped.
pub struct Lease<'a> {
    budget: &'a Budget,
    amount: u64,
}

impl Budget {
    /// A lease of nothing so far.
    pub fn lease(&self) -> Lease<'_> {
        Lease { budget: self, amount: 0 }
    }

    /// Waits until `amount` more keeps the total within `limit`.
    pub fn wait_for(&self, amount: u64, limit: u64) -> Lease<'_> {
        let mut used = lock(&self.used);
        used.waiters += 1;
        let woken = self.freed.wait_while(used, |used| used.amount + amount > limit);
        let mut used = woken.unwrap_or_else(PoisonError::into_inner);
        used.waiters -= 1;
        used.amount += amount;
        Lease { budget: self, amount }
    }
}

impl Lease<'_> {
    /// Takes `amount` more, if that keeps the total within `limit`.
    pub fn try_grow(&mut self, amount: u64, limit: u64) -> bool {
        let mut used = lock(&self.budget.used);
        let fits = used.amount + amount <= limit;
        if fits {
            used.amount += amount;
            self.amount += amount;
        }
        fits
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        let mut used = lock(&self.budget.used);
        used.amount -= self.amount;
        if used.waiters > 0 {
            self.budget.freed.notify_all();
        }
    }
}
