//! The filters and handlers under one root event, and the walk through them.

use std::cell::RefCell;
use std::fmt;

use super::graph::{Graph, NodeId, Sparse, place};
use crate::event::{Kind, Scope};

pub(super) type Context<'a, X, S, G> = <X as Scope>::Context<'a, S, G>;
pub(super) type Payload<'a, K> = <K as Kind>::Payload<'a>;

type Handle<K, X, S, G> = dyn FnMut(&mut Context<'_, X, S, G>, &mut Payload<'_, K>);

/// Tells whether its event happens, and may raise that event's branches.
type Test<K, X, S, G> =
    dyn FnMut(&mut Context<'_, X, S, G>, &Payload<'_, K>, &mut Vec<NodeId>) -> bool;

/// All closures of a tree take the same payload, so none needs a cast.
pub(super) struct Tree<K: Kind, X: Scope, S: 'static, G: 'static> {
    pub(super) handlers: Vec<Box<Handle<K, X, S, G>>>,
    pub(super) filters: Vec<Box<Test<K, X, S, G>>>,
    /// The events that are next, each with whether its filter is still to be asked.
    queue: Vec<(NodeId, bool)>,
    raised: Vec<NodeId>,
}

/// A tree is borrowed while it runs. A source's runs inside the handler that raises it.
pub(super) type TreeCell<K, X, S, G> = RefCell<Tree<K, X, S, G>>;

impl<K: Kind, X: Scope, S, G> Default for Tree<K, X, S, G> {
    fn default() -> Self {
        Self { handlers: Vec::new(), filters: Vec::new(), queue: Vec::new(), raised: Vec::new() }
    }
}

impl<K: Kind, X: Scope, S, G> Tree<K, X, S, G> {
    /// Runs the active nodes under `root`, breadth first.
    ///
    /// `active` gives a word of the forest. It is asked afresh for each node, so that a change by
    /// one handler holds for all whose turn has not come.
    #[inline(never)]
    pub(super) fn run<'c>(
        &mut self,
        graph: &Graph,
        root: NodeId,
        context: &mut Context<'c, X, S, G>,
        payload: &mut Payload<'_, K>,
        active: impl Fn(&Context<'c, X, S, G>, usize) -> u64,
    ) {
        let Self { handlers, filters, queue, raised } = self;
        let (mut event, mut head) = (graph.node(root), 0);
        queue.clear();

        loop {
            each_active(&event.handlers, context, &active, |context, id| {
                handlers[graph.node(id).closure](context, payload);
            });
            each_active(&event.filtered, context, &active, |_, id| queue.push((id, true)));

            event = loop {
                let Some(&(id, is_filtered)) = queue.get(head) else { return };
                let (node, (word, bit)) = (graph.node(id), place(id));
                head += 1;

                if active(context, word) & bit != 0
                    && (!is_filtered || filters[node.closure](context, payload, raised))
                {
                    break node;
                }
            };

            if raised.len() > 1 {
                raised.sort_unstable();
                raised.dedup();
            }
            queue.extend(raised.drain(..).map(|id| (id, false)));
        }
    }
}

#[inline(always)]
fn each_active<C>(
    nodes: &Sparse,
    context: &mut C,
    active: impl Fn(&C, usize) -> u64,
    mut visit: impl FnMut(&mut C, NodeId),
) {
    for &(word, mut waiting) in &nodes.0 {
        while waiting != 0
            && let ready @ 1.. = waiting & active(context, word)
        {
            let bit = ready.trailing_zeros();
            waiting &= u64::MAX << bit << 1;
            visit(context, word as NodeId * 64 + bit);
        }
    }
}

/// Lets the filter of [`Monitor::split`](crate::Monitor::split) raise its events.
pub struct Branches<'a> {
    pub(super) first: NodeId,
    pub(super) count: usize,
    pub(super) raised: &'a mut Vec<NodeId>,
}

impl Branches<'_> {
    /// Raises the event with this index, once however often it is asked to.
    ///
    /// # Panics
    ///
    /// If the split has no such event.
    #[inline]
    pub fn raise(&mut self, index: usize) {
        assert!(index < self.count, "the split has {} events, and no event {index}", self.count);
        self.raised.push(self.first + index as NodeId);
    }
}

impl fmt::Debug for Branches<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Branches").field("count", &self.count).finish_non_exhaustive()
    }
}
