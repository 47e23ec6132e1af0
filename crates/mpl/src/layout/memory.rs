//! Parameters that take their value from earlier messages of a conversation.

use wireloom_wire::internal::Whose;

use super::Slot;

/// Whoever follows a conversation looks this up, and then reads the packet with plain arguments.
#[derive(Debug)]
pub struct Recall {
    /// The index of the parameter.
    pub parameter: usize,
    /// That of a [`Remember`](super::Shape::Remember).
    pub name: String,
    pub whose: Whose,
    /// An unsigned integer, whose bits count from the packet's start. Its order is not dynamic.
    pub key: Option<Slot>,
    pub default: i64,
}
