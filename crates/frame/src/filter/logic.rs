//! `and`, `or` and `not`, over any kind of condition.

#[derive(Clone, Copy, Debug)]
pub(super) enum Join {
    And,
    Or,
}

#[derive(Clone, Debug)]
pub(super) enum Logic<T> {
    Constant(bool),
    Leaf(T),
    Not(Box<Self>),
    /// Read from left to right, since `and` and `or` bind equally. So a long list is not deep.
    Chain(Box<Self>, Vec<(Join, Self)>),
}

impl<T> Logic<T> {
    pub(super) fn join(self, join: Join, other: Self) -> Self {
        match self {
            Self::Chain(first, mut rest) => {
                rest.push((join, other));
                Self::Chain(first, rest)
            }
            first => Self::Chain(Box::new(first), vec![(join, other)]),
        }
    }

    pub(super) fn and(self, other: Self) -> Self {
        self.join(Join::And, other)
    }

    pub(super) fn or(self, other: Self) -> Self {
        self.join(Join::Or, other)
    }

    pub(super) fn negated(self) -> Self {
        Self::Not(Box::new(self))
    }

    pub(super) fn any(conditions: impl IntoIterator<Item = Self>) -> Self {
        conditions.into_iter().fold(Self::Constant(false), Self::or)
    }

    pub(super) fn all(conditions: impl IntoIterator<Item = Self>) -> Self {
        conditions.into_iter().fold(Self::Constant(true), Self::and)
    }

    /// The leaf, if any, that an `or` after all this could be applied to alone.
    pub(super) fn last_alternative(&mut self) -> Option<&mut T> {
        match self {
            Self::Leaf(leaf) => Some(leaf),
            Self::Chain(_, rest) => match rest.last_mut()? {
                (Join::Or, Self::Leaf(leaf)) => Some(leaf),
                _ => None,
            },
            _ => None,
        }
    }

    /// Replaces each leaf, in the order of the text.
    pub(super) fn expand<U, E>(
        &self,
        replace: &mut impl FnMut(&T) -> Result<Logic<U>, E>,
    ) -> Result<Logic<U>, E> {
        match self {
            Self::Constant(value) => Ok(Logic::Constant(*value)),
            Self::Leaf(leaf) => replace(leaf),
            Self::Not(inner) => inner.expand(replace).map(Logic::negated),
            Self::Chain(first, rest) => {
                rest.iter().try_fold(first.expand(replace)?, |left, (join, right)| {
                    Ok(left.join(*join, right.expand(replace)?))
                })
            }
        }
    }
}
