//! Shared secrets, and the MACs that they make.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use hmac::digest::KeyInit;
use hmac::{Hmac, Mac};
use sha1::Sha1;
use sha2::{Sha224, Sha256, Sha384, Sha512};

use crate::name::{KeyBuffer, trusted};
use crate::{Name, NameBuf};

/// How a message is signed (RFC 8945, section 6). MD5 is left out, as that section advises.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Algorithm {
    /// `hmac-sha1`
    HmacSha1,
    /// `hmac-sha224`
    HmacSha224,
    /// `hmac-sha256`
    HmacSha256,
    /// `hmac-sha384`
    HmacSha384,
    /// `hmac-sha512`
    HmacSha512,
}

impl Algorithm {
    const ALL: [Self; 5] =
        [Self::HmacSha1, Self::HmacSha224, Self::HmacSha256, Self::HmacSha384, Self::HmacSha512];

    /// Its name, and the bytes in its MAC.
    fn facts(self) -> (&'static str, usize) {
        match self {
            Self::HmacSha1 => ("hmac-sha1", 20),
            Self::HmacSha224 => ("hmac-sha224", 28),
            Self::HmacSha256 => ("hmac-sha256", 32),
            Self::HmacSha384 => ("hmac-sha384", 48),
            Self::HmacSha512 => ("hmac-sha512", 64),
        }
    }

    pub(super) fn name(self) -> Name<'static> {
        Name::from_text(self.facts().0).unwrap_or_default()
    }

    pub(super) fn mac_len(self) -> usize {
        self.facts().1
    }
}

impl FromStr for Algorithm {
    type Err = ParseAlgorithmError;

    fn from_str(text: &str) -> Result<Self, ParseAlgorithmError> {
        let name = Name::from_text(text).ok();
        Self::ALL.into_iter().find(|it| Some(it.name()) == name).ok_or(ParseAlgorithmError(()))
    }
}

impl fmt::Display for Algorithm {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.facts().0)
    }
}

/// The text names no [`Algorithm`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseAlgorithmError(());

impl fmt::Display for ParseAlgorithmError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = Algorithm::ALL.map(|algorithm| algorithm.facts().0);
        write!(formatter, "the algorithm must be one of {}", names.join(", "))
    }
}

impl std::error::Error for ParseAlgorithmError {}

/// A secret that two parties share under one name.
#[derive(Clone)]
pub struct Key {
    /// In lower case, as it is signed.
    name: NameBuf,
    pub(super) algorithm: Algorithm,
    secret: Arc<[u8]>,
}

impl Key {
    /// Makes a key. The secret should be random, and as long as the algorithm's hash.
    pub fn new(name: Name<'_>, algorithm: Algorithm, secret: &[u8]) -> Self {
        let name = trusted(KeyBuffer::new().fill(name)).into();
        Self { name, algorithm, secret: secret.into() }
    }

    /// Its name, in lower case.
    pub fn name(&self) -> Name<'_> {
        self.name.as_name()
    }

    pub(super) fn mac(&self, message: &[u8]) -> Vec<u8> {
        match self.algorithm {
            Algorithm::HmacSha1 => self.mac_by::<Hmac<Sha1>>(message),
            Algorithm::HmacSha224 => self.mac_by::<Hmac<Sha224>>(message),
            Algorithm::HmacSha256 => self.mac_by::<Hmac<Sha256>>(message),
            Algorithm::HmacSha384 => self.mac_by::<Hmac<Sha384>>(message),
            Algorithm::HmacSha512 => self.mac_by::<Hmac<Sha512>>(message),
        }
    }

    fn mac_by<M: Mac + KeyInit>(&self, message: &[u8]) -> Vec<u8> {
        let mac = M::new_from_slice(&self.secret).expect("HMAC takes a key of any length");
        mac.chain_update(message).finalize().into_bytes().to_vec()
    }
}

/// It leaves out the secret.
impl fmt::Debug for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut key = formatter.debug_struct("Key");
        key.field("name", &self.name).field("algorithm", &self.algorithm).finish_non_exhaustive()
    }
}
