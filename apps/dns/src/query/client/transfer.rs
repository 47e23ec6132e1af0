//! Receiving a zone, a message at a time (RFC 5936 and RFC 1995).

use std::net::SocketAddr;
use std::time::{Duration, Instant, SystemTime};

use wireloom_dns_core::protocols::dns_record::Data;

use super::{Error, Message, Pending, Request, Response, Status, Transport};

/// A transfer under way. Its records can be relied on only once it has ended without an error.
#[derive(Debug)]
pub(crate) struct Transfer {
    request: Request,
    pending: Pending,
    server: SocketAddr,
    timeout: Duration,
    /// The message that was read to choose the server.
    first: Option<Response>,
    stage: Stage,
}

/// Where a transfer stands. `goal` is the serial of its first SOA.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    Start,
    /// The second record tells a whole zone from differences.
    Opened {
        goal: u32,
    },
    Whole {
        goal: u32,
    },
    Deleting {
        goal: u32,
    },
    Adding {
        goal: u32,
        version: u32,
    },
    Complete,
}

impl Transfer {
    pub(super) fn new(
        request: Request,
        pending: Pending,
        first: Response,
        timeout: Duration,
    ) -> Self {
        let server = first.server;
        Self { request, pending, server, timeout, first: Some(first), stage: Stage::Start }
    }

    /// The next message, checked, or `None` after the last. An error ends the transfer.
    pub(crate) fn next_message(&mut self) -> Result<Option<Response>, Error> {
        let mut response = match self.first.take() {
            Some(first) => first,
            None if self.stage == Stage::Complete => return Ok(None),
            None => self.receive()?,
        };

        let message = response.message();
        message.check(self.pending.id, &self.request, false).map_err(Error::Stray)?;
        let signatures = self.pending.signatures.as_mut();
        let verdict = signatures.map(|them| them.verify(&response.bytes, SystemTime::now()));

        // A refusal may be unsigned. If it is signed, its TSIG tells best what is wrong.
        match (message.status(), verdict) {
            (status, Some(Err(error))) if status == Status::NOERROR || message.tsig.is_some() => {
                return Err(Error::Signature(error));
            }
            (Status::NOERROR, _) => self.follow(&message)?,
            (status, _) => return Err(Error::Refused(status)),
        }

        // Messages in the middle need no signature of their own (RFC 8945, section 5.3.1).
        let is_verified = self.pending.signatures.is_some() && message.tsig.is_some();
        response.signature = is_verified.then_some(Ok(()));

        if self.stage == Stage::Complete
            && let Some(signatures) = self.pending.signatures.take()
        {
            signatures.finish().map_err(Error::Signature)?;
        }
        Ok(Some(response))
    }

    fn receive(&mut self) -> Result<Response, Error> {
        let deadline = Instant::now() + self.timeout;

        Ok(Response {
            bytes: self.pending.connection.receive(deadline).map_err(Error::Cut)?,
            server: self.server,
            transport: Transport::Tcp,
            elapsed: self.pending.sent.elapsed(),
            signature: None,
        })
    }

    fn follow(&mut self, message: &Message<'_>) -> Result<(), Error> {
        if let Some(fault) = message.fault {
            return Err(Error::Malformed(fault));
        }
        if message.answers.is_empty() {
            return Err(Error::Sequence("a message has no records"));
        }

        for record in &message.answers {
            let serial = match record.data() {
                Ok(Data::Soa(soa)) if record.name() == self.request.name.as_name() => {
                    Some(soa.serial())
                }
                _ => None,
            };
            self.stage = self.stage.after(serial, self.request.serial).map_err(Error::Sequence)?;
        }
        Ok(())
    }
}

impl Stage {
    /// Takes a record, which has a `serial` if it is the zone's SOA. `held` is that of an IXFR.
    fn after(self, serial: Option<u32>, held: Option<u32>) -> Result<Self, &'static str> {
        // RFC 1982, section 3.2.
        let is_current = |goal: u32| held.is_some_and(|held| held.wrapping_sub(goal) < 1 << 31);

        Ok(match (self, serial) {
            (Self::Complete, _) => return Err("records follow the last SOA"),
            (Self::Start, None) => return Err("it does not start with the zone's SOA"),
            (Self::Start, Some(goal)) if is_current(goal) => Self::Complete,
            (Self::Start, Some(goal)) => Self::Opened { goal },

            (Self::Opened { goal }, None) => Self::Whole { goal },
            (_, None) => self,

            (Self::Opened { goal } | Self::Whole { goal }, Some(serial)) if serial == goal => {
                Self::Complete
            }
            (Self::Opened { goal }, Some(_)) if held.is_some() => Self::Deleting { goal },
            (Self::Deleting { goal }, Some(version)) => Self::Adding { goal, version },
            (Self::Adding { goal, version }, Some(serial)) if serial == version => {
                if serial == goal { Self::Complete } else { Self::Deleting { goal } }
            }
            (_, Some(_)) => return Err("an SOA has an unexpected serial"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A zero stands for a record other than the SOA.
    fn is_complete(held: Option<u32>, records: &[u32]) -> Result<bool, &'static str> {
        let mut serials = records.iter().map(|&serial| (serial != 0).then_some(serial));
        let last = serials.try_fold(Stage::Start, |stage, serial| stage.after(serial, held))?;
        Ok(last == Stage::Complete)
    }

    #[test]
    fn a_transfer_ends_at_its_last_record_and_no_sooner() {
        let transfers: [(Option<u32>, &[u32]); 8] = [
            (None, &[3, 0, 0, 3]),
            (None, &[3, 3]),
            (Some(3), &[3]),
            (Some(4), &[3]),
            (Some(u32::MAX), &[3, 0, 3]),
            (Some(1), &[3, 3]),
            (Some(1), &[3, 1, 3, 3]),
            (Some(1), &[3, 1, 0, 2, 0, 0, 2, 0, 3, 0, 3]),
        ];
        for (held, records) in transfers {
            for len in 0..=records.len() {
                let expected = Ok(len == records.len());
                assert_eq!(is_complete(held, &records[..len]), expected, "{records:?} at {len}");
            }
        }
    }

    #[test]
    fn records_out_of_order_are_refused() {
        for records in [&[0][..], &[3, 0, 4], &[3, 4], &[3, 0, 3, 0]] {
            assert!(is_complete(None, records).is_err(), "{records:?}");
        }
        assert!(is_complete(Some(1), &[3, 1, 2, 0, 3]).is_err());
    }
}
