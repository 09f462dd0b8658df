//! What `edit` is asked for.

use std::path::PathBuf;

use crate::dts;
use crate::tree::Place;

pub struct Request {
    pub file: PathBuf,
    pub output: PathBuf,
    /// Those of one tree are made in this order, after those of whole images and configurations.
    pub changes: Vec<Change>,
    pub source: dts::Options,
}

#[derive(Clone)]
pub enum Change {
    /// The value is in source syntax. Without one it is an empty property, or a node.
    Set {
        place: Place,
        value: Option<String>,
    },
    Delete(Place),
    Overlay {
        image: Option<String>,
        file: PathBuf,
    },
    Replace {
        image: String,
        file: PathBuf,
    },
    /// The name is the new configuration's.
    AddBoard {
        name: Option<String>,
        file: PathBuf,
    },
    RemoveConfiguration(String),
}

impl Change {
    pub(super) fn is_of_a_tree(&self) -> bool {
        matches!(self, Self::Set { .. } | Self::Delete(_) | Self::Overlay { .. })
    }

    pub(super) fn image(&self) -> Option<&str> {
        match self {
            Self::Set { place, .. } | Self::Delete(place) => place.image.as_deref(),
            Self::Overlay { image, .. } => image.as_deref(),
            Self::Replace { image, .. } => Some(image),
            Self::AddBoard { .. } | Self::RemoveConfiguration(_) => None,
        }
    }
}
