//! The time of a build, and times as text.

use std::ffi::CStr;
use std::time::{SystemTime, UNIX_EPOCH};

use crate::diagnostic::{Error, Result};

/// The form of C's `ctime`, as in "Tue Mar  5 06:07:08 2024".
pub const CTIME: &CStr = c"%a %b %e %T %Y";

#[derive(Clone, Copy)]
pub enum Zone {
    Utc,
    /// The one that the C library takes for it.
    Local,
}

pub fn seconds(time: SystemTime) -> u32 {
    time.duration_since(UNIX_EPOCH).map_or(0, |time| time.as_secs() as u32)
}

/// The time that the user has fixed, if any: the given one, else `SOURCE_DATE_EPOCH`.
pub fn fixed(given: Option<u32>) -> Result<Option<u32>> {
    match std::env::var_os("SOURCE_DATE_EPOCH").filter(|text| given.is_none() && !text.is_empty()) {
        None => Ok(given),
        Some(text) => text.to_string_lossy().trim().parse().map(Some).map_err(|_| {
            Error::unmet(format!("SOURCE_DATE_EPOCH is {text:?}, which is not a count of seconds that fits in 32 bits"), &[])
        }),
    }
}

/// The time that goes into an image: the fixed one, else now.
pub fn build_time(given: Option<u32>) -> Result<u32> {
    Ok(fixed(given)?.unwrap_or_else(|| seconds(SystemTime::now())))
}

/// `form` is for `strftime`.
pub fn text(seconds: u32, zone: Zone, form: &CStr) -> String {
    let mut text = [0u8; 64];
    // SAFETY: all zeros is a valid `tm`, each pointer is to a live local, and `strftime` is told its room.
    let length = unsafe {
        let mut parts: libc::tm = std::mem::zeroed();
        match zone {
            Zone::Utc => libc::gmtime_r(&(seconds as _), &mut parts),
            Zone::Local => libc::localtime_r(&(seconds as _), &mut parts),
        };
        libc::strftime(text.as_mut_ptr().cast(), text.len(), form.as_ptr(), &parts)
    };
    String::from_utf8_lossy(&text[..length]).into()
}
