//! Every change that a source makes to its tree, in order, for the question "who set this?".

use crate::tree::{LabelPaths, Origin};

/// Empty unless `Options::keep_history` asks for it.
#[derive(Clone, Debug, Default)]
pub struct History {
    pub events: Vec<Event>,
    /// Those of deleted nodes too, unless a live node has the same.
    pub labels: LabelPaths,
}

#[derive(Clone, Debug)]
pub struct Event {
    /// The node's.
    pub path: String,
    pub change: Change,
    pub origin: Origin,
}

#[derive(Clone, Debug)]
pub enum Change {
    /// A body of the node begins.
    Open,
    /// With the value as written, but its macros expanded.
    Set {
        name: String,
        value: String,
    },
    DeleteProperty(String),
    DeleteNode,
    /// By `/omit-if-no-ref/`.
    Omit,
}

impl History {
    /// What has happened to the node or the property at this path.
    pub fn of<'h>(&'h self, path: &str) -> Vec<&'h Event> {
        let (mut events, mut exists) = (Vec::new(), false);
        for event in &self.events {
            let own = event.path.trim_end_matches('/');
            let below = path.trim_end_matches('/').strip_prefix(own);
            let counts = match (&event.change, below) {
                (_, Some("")) => true,
                (Change::Set { name, .. } | Change::DeleteProperty(name), Some(rest)) => {
                    rest.strip_prefix('/') == Some(name)
                }
                (Change::DeleteNode | Change::Omit, Some(rest)) => exists && rest.starts_with('/'),
                _ => false,
            };
            if counts {
                exists = match event.change {
                    Change::Open | Change::Set { .. } => true,
                    Change::DeleteProperty(_) => below == Some(""),
                    Change::DeleteNode | Change::Omit => false,
                };
                events.push(event);
            }
        }
        events
    }
}
