//! Keeps values alive for a whole compilation, so that tokens and names can borrow from them.

use std::cell::OnceCell;

pub struct Shelf<T>(OnceCell<Box<(T, Shelf<T>)>>);

impl<T> Shelf<T> {
    pub fn new() -> Self {
        Self(OnceCell::new())
    }

    /// Stores `value` at `end`, which must be the shelf's end, and moves `end` past it.
    pub fn put<'a>(end: &mut &'a Self, value: T) -> &'a T {
        debug_assert!(end.0.get().is_none());
        let (value, rest) = &**end.0.get_or_init(|| Box::new((value, Self::new())));
        *end = rest;
        value
    }
}

/// A long shelf would overflow the stack if each link dropped the next.
impl<T> Drop for Shelf<T> {
    fn drop(&mut self) {
        let mut next = self.0.take();
        while let Some(mut link) = next {
            next = link.1 .0.take();
        }
    }
}
