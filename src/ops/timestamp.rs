//! The time that goes into an image.

use std::time::SystemTime;

use crate::diagnostic::Result;
use crate::payload::clock;
pub use crate::payload::clock::fixed;

/// The given time, else `SOURCE_DATE_EPOCH`, else now.
pub fn resolve(given: Option<u32>) -> Result<u32> {
    Ok(fixed(given)?.unwrap_or_else(|| clock::seconds(SystemTime::now())))
}
