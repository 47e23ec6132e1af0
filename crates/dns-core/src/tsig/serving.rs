//! A server's side of a signed request (RFC 8945, sections 5.2 and 5.3).

use std::collections::HashMap;
use std::time::SystemTime;

use wireloom_protocols::dns_record::TsigBuilder;
use wireloom_wire::Emit;

use super::error::{BAD_KEY, BAD_SIG, BAD_TIME, BAD_TRUNC};
use super::exchange::Claims;
use super::seal::{self, Seal};
use super::{Error, Exchange, Key, seconds};
use crate::formats::tsig_clock::TsigClockBuilder;
use crate::{Name, NameBuf};

/// What the signature of a request is worth.
pub(crate) enum Reception {
    Valid(Signer),
    /// The response is NOTAUTH, and its signer says why.
    Invalid(Signer),
    /// The response is FORMERR, without a TSIG record.
    Malformed,
}

/// Appends the TSIG records to the responses to one request.
#[derive(Debug)]
pub(crate) enum Signer {
    Valid(Exchange),
    /// The client has the key, so it gets an error that it can trust, under its own time and
    /// fudge (RFC 8945, section 5.2.3).
    SignedError {
        exchange: Exchange,
        error: u16,
        time: u64,
        fudge: u16,
    },
    /// Signing for a client that has not shown the key would make us an oracle.
    UnsignedError {
        key: NameBuf,
        algorithm: NameBuf,
        error: u16,
        request_len: usize,
    },
}

pub(crate) fn receive(keys: &HashMap<NameBuf, Key>, request: &[u8], now: SystemTime) -> Reception {
    let Ok(Some(seal)) = Seal::of(request) else { return Reception::Malformed };

    let unsigned = |error| {
        let (key, algorithm) = (seal.key_name.into(), seal.fields.algorithm_name().into());
        Reception::Invalid(Signer::UnsignedError {
            key,
            algorithm,
            error,
            request_len: request.len(),
        })
    };
    let signed = |exchange, error| {
        let (time, fudge) = (seal.fields.time_signed(), seal.fields.fudge());
        Reception::Invalid(Signer::SignedError { exchange, error, time, fudge })
    };

    let Some(key) = keys.get(&NameBuf::from(seal.key_name)) else {
        return unsigned(BAD_KEY);
    };
    let mut exchange = Exchange::new(key.clone());

    match exchange.verify_seal(&seal, now) {
        Ok(()) => Reception::Valid(Signer::Valid(exchange)),
        Err(Error::WrongKey) => unsigned(BAD_KEY),
        Err(Error::WrongSignature) => unsigned(BAD_SIG),
        Err(Error::WrongTime) => signed(exchange, BAD_TIME),
        Err(Error::Shortened) => signed(exchange, BAD_TRUNC),
        Err(_) => Reception::Malformed,
    }
}

impl Signer {
    /// The key that the client has proved to have.
    pub(crate) fn key_name(&self) -> Option<Name<'_>> {
        match self {
            Self::Valid(exchange) => Some(exchange.key.name()),
            _ => None,
        }
    }

    /// The key that the client named and the error that it gets, unless its signature is valid.
    pub(crate) fn complaint(&self) -> Option<(Name<'_>, &'static str)> {
        let (key, error) = match self {
            Self::Valid(_) => return None,
            Self::SignedError { exchange, error, .. } => (exchange.key.name(), *error),
            Self::UnsignedError { key, error, .. } => (key.as_name(), *error),
        };
        let error = match error {
            BAD_KEY => "BADKEY",
            BAD_SIG => "BADSIG",
            BAD_TIME => "BADTIME",
            _ => "BADTRUNC",
        };
        Some((key, error))
    }

    /// The longest datagram that may carry its record. Anyone can provoke an unsigned error, which
    /// spells out names that were pointers in the request, so that one must not amplify.
    pub(crate) fn udp_allowance(&self) -> usize {
        match self {
            Self::UnsignedError { request_len, .. } => *request_len,
            _ => usize::MAX,
        }
    }

    /// The bytes to leave free for a response with records.
    pub(crate) fn overhead(&self) -> usize {
        let Self::Valid(Exchange { key, .. }) = self else { return 0 };
        let without_mac = TsigBuilder::new(key.algorithm.name(), 0, b"", 0);

        seal::record(key.name(), without_mac).encoded_len() + key.algorithm.mac_len()
    }

    /// As [`Exchange::sign`].
    pub(crate) fn sign(
        &mut self,
        buffer: &mut [u8],
        len: usize,
        now: SystemTime,
    ) -> Result<usize, Error> {
        match self {
            Self::Valid(exchange) => exchange.sign(buffer, len, now),
            Self::SignedError { exchange, error, time, fudge } => {
                let clock = TsigClockBuilder::new(seconds(now)).to_vec().unwrap_or_default();
                let other = if *error == BAD_TIME { &clock[..] } else { &[] };

                let claims = Claims { time: *time, fudge: *fudge, error: *error, other };
                exchange.sign_claims(buffer, len, claims)
            }
            Self::UnsignedError { key, algorithm, error, .. } => {
                let id = seal::id_of(buffer)?;
                let fields = TsigBuilder::new(algorithm.as_name(), seconds(now), b"", id);

                seal::attach(&seal::record(key.as_name(), fields.with_error(*error)), buffer, len)
            }
        }
    }
}
