//! What is wrong with a name, for sources and blobs alike.

use super::chars::is_name;
use crate::diagnostic::Rule;

type Fault = Option<(Rule, String)>;

fn first_bad_character(name: &str, is_banned: impl Fn(u8) -> bool) -> Option<char> {
    let place = name.bytes().position(|byte| !is_name(byte) || is_banned(byte))?;
    name[place..].chars().next()
}

pub fn node_name_fault(name: &str) -> Fault {
    if let Some(c) = first_bad_character(name, |byte| matches!(byte, b'*' | b'#' | b'?')) {
        return Some((Rule::NodeNameChars, format!("the node name `{name}` cannot hold `{c}`")));
    }
    (name.bytes().filter(|&byte| byte == b'@').count() > 1)
        .then(|| (Rule::NodeNameFormat, format!("the node name `{name}` has more than one `@`")))
}

pub fn property_name_fault(name: &str) -> Fault {
    let c = first_bad_character(name, |byte| byte == b'@')?;
    Some((Rule::PropertyNameChars, format!("the property name `{name}` cannot hold `{c}`")))
}
