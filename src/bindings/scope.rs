//! Which bindings a validation applies.

/// By default, all of them.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// If there are any, a binding's `$id` must hold one of them.
    pub id_parts: Vec<String>,
    /// A node gets only the binding that owns its `compatible`.
    pub only_owner: bool,
}

impl Scope {
    pub fn is_whole(&self) -> bool {
        self.id_parts.is_empty() && !self.only_owner
    }

    pub fn takes(&self, id: &str) -> bool {
        self.id_parts.is_empty() || self.id_parts.iter().any(|part| id.contains(part))
    }
}
