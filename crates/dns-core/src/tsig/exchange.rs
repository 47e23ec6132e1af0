//! The chain of signatures over a request and its responses.

use std::time::SystemTime;

use subtle::ConstantTimeEq;
use wireloom_protocols::dns_record::TsigBuilder;
use wireloom_wire::Emit;

use super::seal::{self, Seal};
use super::{Error, Key, seconds};
use crate::formats::tsig_prior::TsigPriorBuilder;
use crate::formats::tsig_timers::TsigTimersBuilder;
use crate::formats::tsig_variables::TsigVariablesBuilder;

/// The seconds by which clocks may differ (RFC 8945, section 10).
const FUDGE: u16 = 300;

/// The most messages in a row that may go unsigned in a transfer (RFC 8945, section 5.3.1).
const MAX_UNSIGNED: usize = 99;

/// One request and its responses, signed with one key.
///
/// A client [signs](Self::sign) its request, [verifies](Self::verify) each response in turn, and
/// trusts none until it has [finished](Self::finish).
#[derive(Clone, Debug)]
pub struct Exchange {
    pub(super) key: Key,
    /// How many signatures the chain has.
    signatures: usize,
    /// What the next one covers before its own message: the last MAC, and the unsigned messages.
    backlog: Vec<u8>,
    unsigned: usize,
    /// What was wrong with a message that joined the chain all the same, since its MAC was right.
    blemish: Option<Error>,
}

/// What a TSIG record says beside its MAC.
#[derive(Clone, Copy, Debug)]
pub(super) struct Claims<'a> {
    pub(super) time: u64,
    pub(super) fudge: u16,
    pub(super) error: u16,
    pub(super) other: &'a [u8],
}

impl Claims<'_> {
    pub(super) fn at(now: SystemTime) -> Self {
        Self { time: seconds(now), fudge: FUDGE, error: 0, other: &[] }
    }
}

impl Exchange {
    /// Starts an exchange.
    pub fn new(key: Key) -> Self {
        Self { key, signatures: 0, backlog: Vec::new(), unsigned: 0, blemish: None }
    }

    /// Signs the message in the first `len` bytes of `buffer`, and returns its new length.
    pub fn sign(&mut self, buffer: &mut [u8], len: usize, now: SystemTime) -> Result<usize, Error> {
        self.sign_claims(buffer, len, Claims::at(now))
    }

    /// Checks the next message. After the first response, one that is unsigned passes for now, and
    /// is covered by the next signature.
    ///
    /// A forged message leaves the exchange as it was, so the real one can still follow.
    pub fn verify(&mut self, message: &[u8], now: SystemTime) -> Result<(), Error> {
        match Seal::of(message)? {
            Some(seal) if seal.fields.error() != 0 => Err(Error::Refused(seal.fields.error())),
            Some(seal) => self.verify_seal(&seal, now),
            None if self.signatures >= 2 && self.unsigned < MAX_UNSIGNED => {
                self.backlog.extend_from_slice(message);
                self.unsigned += 1;
                Ok(())
            }
            None => Err(Error::Unsigned),
        }
    }

    /// Checks that there was a response, that the last one was signed, and that no signature in
    /// the chain was out of time or shortened.
    pub fn finish(self) -> Result<(), Error> {
        self.blemish.map_or(Ok(()), Err)?;
        if self.signatures >= 2 && self.unsigned == 0 { Ok(()) } else { Err(Error::Unsigned) }
    }

    pub(super) fn sign_claims(
        &mut self,
        buffer: &mut [u8],
        len: usize,
        claims: Claims<'_>,
    ) -> Result<usize, Error> {
        let message = buffer.get(..len).ok_or(Error::Malformed)?;
        let id = seal::id_of(message)?;
        let mac = self.mac([&self.backlog, message].concat(), claims)?;

        let fields = TsigBuilder::new(self.key.algorithm.name(), claims.time, &mac[..], id)
            .with_fudge(claims.fudge)
            .with_error(claims.error)
            .with_other_data(claims.other);
        let len = seal::attach(&seal::record(self.key.name(), fields), buffer, len)?;

        self.advance(&mac).map(|()| len)
    }

    /// Checks the key, the MAC, the time and the MAC's length, in the order of RFC 8945, section 5.2.
    /// The chain advances once the MAC is right, since errors after that are signed.
    pub(super) fn verify_seal(&mut self, seal: &Seal<'_>, now: SystemTime) -> Result<(), Error> {
        let (fields, algorithm) = (seal.fields, self.key.algorithm);
        if seal.key_name != self.key.name() || fields.algorithm_name() != algorithm.name() {
            return Err(Error::WrongKey);
        }

        let (theirs, full) = (fields.mac(), algorithm.mac_len());
        if !((full / 2).max(10)..=full).contains(&theirs.len()) {
            return Err(Error::Malformed);
        }

        let (time, fudge) = (fields.time_signed(), fields.fudge());
        let mut covered = self.backlog.clone();
        seal.push_original(&mut covered)?;

        let claims = Claims { time, fudge, error: fields.error(), other: fields.other_data() };
        if !bool::from(self.mac(covered, claims)?[..theirs.len()].ct_eq(theirs)) {
            return Err(Error::WrongSignature);
        }
        self.advance(theirs)?;

        let verdict = if seconds(now).abs_diff(time) > fudge.into() {
            Err(Error::WrongTime)
        } else if theirs.len() < full {
            Err(Error::Shortened)
        } else {
            Ok(())
        };
        self.blemish = self.blemish.or(verdict.err());
        verdict
    }

    /// The MAC over `covered` and the claims.
    fn mac(&self, mut covered: Vec<u8>, claims: Claims<'_>) -> Result<Vec<u8>, Error> {
        let timers = TsigTimersBuilder::new(claims.time, claims.fudge);
        let (name, algorithm) = (self.key.name(), self.key.algorithm.name());

        let own = if self.signatures < 2 {
            TsigVariablesBuilder::new(name, algorithm, timers, claims.error, claims.other).to_vec()
        } else {
            timers.to_vec()
        };
        covered.extend(own.map_err(|_| Error::Malformed)?);
        Ok(self.key.mac(&covered))
    }

    fn advance(&mut self, mac: &[u8]) -> Result<(), Error> {
        self.backlog = TsigPriorBuilder::new(mac).to_vec().map_err(|_| Error::Malformed)?;
        self.signatures += 1;
        self.unsigned = 0;
        Ok(())
    }
}
