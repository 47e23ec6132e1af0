//! A server's side of a signed request (RFC 8945, sections 5.2 and 5.3).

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
    /// The client has the key, so it gets an error that it can trust, under its own time.
    SignedError {
        exchange: Exchange,
        error: u16,
        time: u64,
    },
    /// Signing for a client that has not shown the key would make us an oracle.
    UnsignedError {
        key: NameBuf,
        algorithm: NameBuf,
        error: u16,
    },
}

pub(crate) fn receive(keys: &[Key], request: &[u8], now: SystemTime) -> Reception {
    let Ok(Some(seal)) = Seal::of(request) else { return Reception::Malformed };

    let unsigned = |error| {
        let (key, algorithm) = (seal.key_name.into(), seal.fields.algorithm_name().into());
        Reception::Invalid(Signer::UnsignedError { key, algorithm, error })
    };
    let signed = |exchange, error| {
        Reception::Invalid(Signer::SignedError { exchange, error, time: seal.fields.time_signed() })
    };

    let Some(key) = keys.iter().find(|key| key.name() == seal.key_name) else {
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
            Self::SignedError { exchange, error, time } => {
                let clock = TsigClockBuilder::new(seconds(now)).to_vec().unwrap_or_default();
                let other = if *error == BAD_TIME { &clock[..] } else { &[] };

                let claims = Claims { time: *time, error: *error, other, ..Claims::at(now) };
                exchange.sign_claims(buffer, len, claims)
            }
            Self::UnsignedError { key, algorithm, error } => {
                let id = seal::id_of(buffer)?;
                let fields = TsigBuilder::new(algorithm.as_name(), seconds(now), b"", id);

                seal::attach(&seal::record(key.as_name(), fields.with_error(*error)), buffer, len)
            }
        }
    }
}
