//! The time that goes into an image.

use std::time::{SystemTime, UNIX_EPOCH};

use crate::diagnostic::{Error, Result};

/// The given time, else `SOURCE_DATE_EPOCH`, else now.
pub fn resolve(given: Option<u32>) -> Result<u32> {
    let now =
        || SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_secs() as u32);
    Ok(fixed(given)?.unwrap_or_else(now))
}

/// The time that the user has fixed, if any.
pub fn fixed(given: Option<u32>) -> Result<Option<u32>> {
    match std::env::var_os("SOURCE_DATE_EPOCH").filter(|text| given.is_none() && !text.is_empty()) {
        None => Ok(given),
        Some(text) => text.to_string_lossy().trim().parse().map(Some).map_err(|_| {
            Error::usage(format!("SOURCE_DATE_EPOCH is {text:?}, which is not a count of seconds that fits in 32 bits"))
        }),
    }
}
