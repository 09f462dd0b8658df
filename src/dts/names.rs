//! What is wrong with a name, for sources and blobs alike.

use super::chars::is_name;
use super::rules::{NODE_NAME_CHARS, NODE_NAME_FORMAT, PROPERTY_NAME_CHARS};
use crate::diagnostic::Rule;

type Fault = Option<(&'static Rule, String)>;

fn stranger(name: &str, is_banned: impl Fn(u8) -> bool) -> Option<char> {
    let place = name.bytes().position(|byte| !is_name(byte) || is_banned(byte))?;
    name[place..].chars().next()
}

pub fn node_name_fault(name: &str) -> Fault {
    if let Some(c) = stranger(name, |byte| matches!(byte, b'*' | b'#' | b'?')) {
        return Some((&NODE_NAME_CHARS, format!("the node name `{name}` cannot hold `{c}`")));
    }
    (name.bytes().filter(|&byte| byte == b'@').count() > 1)
        .then(|| (&NODE_NAME_FORMAT, format!("the node name `{name}` has more than one `@`")))
}

pub fn property_name_fault(name: &str) -> Fault {
    let c = stranger(name, |byte| byte == b'@')?;
    Some((&PROPERTY_NAME_CHARS, format!("the property name `{name}` cannot hold `{c}`")))
}
