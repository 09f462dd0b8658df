//! The files that our additions to an `.its` name.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::diagnostic::{Error, Result, Rule};
use crate::dts;
use crate::tree::{NodeId, Tree};

/// As with `/incbin/`: beside the `.its`, then along `-I`.
pub(super) fn find(
    tree: &Tree,
    node: NodeId,
    property: &str,
    options: &dts::Options,
) -> Result<Vec<PathBuf>> {
    let refuse = |message: String| refuse(tree, node, property, message);
    let value = tree[node].value(property).and_then(|value| value.bytes().strip_suffix(&[0]));
    let beside = tree.file().parent().unwrap_or(Path::new("")).to_path_buf();
    let find_one = |name: &[u8]| {
        if name.is_empty() {
            return Err(refuse(format!("`{property}` must be a file's name, in quotes")));
        } else if name.iter().any(|&byte| byte == b'\\' || byte.is_ascii_control()) {
            return Err(refuse(format!(
                "a backslash in `{property}` begins an escape, and does not separate folders; write `/`"
            )));
        }
        let name = Path::new(OsStr::from_bytes(name));
        let mut places =
            [&beside].into_iter().chain(&options.include_dirs).map(|folder| folder.join(name));
        places.find(|path| path.exists()).ok_or_else(|| {
            refuse(format!("cannot find {} beside the source or along -I", name.display()))
        })
    };
    value.unwrap_or_default().split(|&byte| byte == 0).map(find_one).collect()
}

pub(super) fn find_one(
    tree: &Tree,
    node: NodeId,
    property: &str,
    options: &dts::Options,
) -> Result<PathBuf> {
    if tree[node].strings(property).count() > 1 {
        let message = format!("`{property}` must be one file's name, in quotes");
        return Err(refuse(tree, node, property, message));
    }
    Ok(find(tree, node, property, options)?.remove(0))
}

fn refuse(tree: &Tree, node: NodeId, property: &str, message: String) -> Error {
    tree.finding_at(Rule::MissingFile, node, property, message).into()
}
