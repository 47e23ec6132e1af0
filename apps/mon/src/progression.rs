//! One word for how far a whole flow has come, where the engine has a state for each end.

use wireloom_flow::{Flow, Protocol, Side, State};

/// The state of a TCP connection: the client's until it is open, and then the server's.
///
/// That is how Suricata tells it. Other protocols have none.
pub(crate) fn tcp_state<S, G>(flow: &Flow<'_, S, G>) -> Option<State> {
    let state = match Side::BOTH.map(|side| flow.tcp_state(side)) {
        [State::SynSent, _] => State::SynSent,
        [State::Closed, State::TimeWait] | [_, State::Listen] => State::Closed,
        [_, server] => server,
    };
    (flow.key().protocol() == Protocol::Tcp).then_some(state)
}

/// The three states of a flow in EVE.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    New,
    Established,
    Closed,
}

impl Stage {
    pub(crate) fn of<S, G>(flow: &Flow<'_, S, G>) -> Self {
        match tcp_state(flow) {
            Some(State::SynSent | State::SynReceived) => Self::New,
            Some(State::LastAck | State::TimeWait | State::Closed) => Self::Closed,
            None if Side::BOTH.iter().any(|side| flow.sent(*side).packets == 0) => Self::New,
            _ => Self::Established,
        }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::New => "new",
            Self::Established => "established",
            Self::Closed => "closed",
        }
    }
}
