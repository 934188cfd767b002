//! Erasure by forgetting a key.
//!
//! A database leaves stray copies of deleted rows in its pages and its log. So each person, face,
//! collection and model is encrypted under a secret of its own, and erasing it zeroes that secret.
//! The secrets lie in the same database: this is for erasure, and no defence against a stolen file.

use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use serde::{Serialize, de::DeserializeOwned};
use sqlx::{Row, any::AnyRow};
use uuid::Uuid;

use super::{Result, StoreError, Transaction, columns};

/// What an erased secret is overwritten with. Its length is a secret's, so the row stays in place.
pub(super) const ERASED: &[u8] = &[0; 32];

#[derive(Clone, Copy)]
pub struct Secret(pub(super) [u8; 32]);

fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    bytes
}

impl Secret {
    pub(super) fn new() -> Self {
        Self(random())
    }

    /// The secret in a row's `secret` column.
    pub(super) fn of(row: &AnyRow) -> Result<Self> {
        let secret = row.try_get::<&[u8], _>("secret")?.try_into();
        secret.map(Self).map_err(|_| StoreError::Damaged("a secret has the wrong length".into()))
    }

    pub(super) async fn save(self, tx: &mut Transaction, owner: Uuid) -> Result<Self> {
        let insert = sqlx::query("INSERT INTO secrets (owner, secret) VALUES ($1, $2)");
        insert.bind(owner.to_string()).bind(&self.0[..]).execute(&mut **tx).await?;
        Ok(self)
    }

    pub(super) async fn load(tx: &mut Transaction, owner: Uuid) -> Result<Self> {
        let select =
            sqlx::query("SELECT secret FROM secrets WHERE owner = $1").bind(owner.to_string());
        Self::of(&select.fetch_one(&mut **tx).await?)
    }

    pub(super) async fn erase(tx: &mut Transaction, owner: Uuid) -> Result<()> {
        let update = sqlx::query("UPDATE secrets SET secret = $1 WHERE owner = $2");
        update.bind(ERASED).bind(owner.to_string()).execute(&mut **tx).await?;
        Ok(())
    }

    /// ChaCha20-Poly1305, followed by its random nonce.
    pub(super) fn seal(self, plain: &[u8]) -> Vec<u8> {
        let nonce = random::<NONCE_LEN>();
        let mut sealed = plain.to_vec();
        self.cipher()
            .seal_in_place_append_tag(
                Nonce::assume_unique_for_key(nonce),
                Aad::empty(),
                &mut sealed,
            )
            .expect("it is under 256 GB");
        sealed.extend(nonce);
        sealed
    }

    pub(super) fn seal_json(self, value: &impl Serialize) -> Vec<u8> {
        self.seal(columns::json(value).as_bytes())
    }

    /// The key is "less safe" only in that its nonces are the caller's to choose.
    fn cipher(self) -> LessSafeKey {
        LessSafeKey::new(UnboundKey::new(&CHACHA20_POLY1305, &self.0).expect("the length is right"))
    }
}

/// A sealed value with its secret. Opening a large one is CPU work, so the caller picks the thread.
pub struct Sealed {
    pub(super) secret: Secret,
    pub(super) bytes: Vec<u8>,
}

impl Sealed {
    /// Seals `plain` under a new secret.
    pub fn new(plain: &[u8]) -> Self {
        let secret = Secret::new();
        Self { secret, bytes: secret.seal(plain) }
    }

    pub(super) fn of(row: &AnyRow, column: &str) -> Result<Self> {
        Ok(Self { secret: Secret::of(row)?, bytes: row.try_get(column)? })
    }

    pub fn open(&self) -> Result<Vec<u8>> {
        let opened = self.bytes.split_last_chunk::<NONCE_LEN>().and_then(|(sealed, &nonce)| {
            let (mut plain, nonce) = (sealed.to_vec(), Nonce::assume_unique_for_key(nonce));
            let len =
                self.secret.cipher().open_in_place(nonce, Aad::empty(), &mut plain).ok()?.len();
            plain.truncate(len);
            Some(plain)
        });
        opened.ok_or_else(|| StoreError::Damaged("a sealed value fails its check".into()))
    }

    pub(super) fn json<T: DeserializeOwned>(&self) -> Result<T> {
        // The parser's own message could quote a name into the log.
        serde_json::from_slice(&self.open()?)
            .map_err(|_| StoreError::Damaged("a sealed value is malformed".into()))
    }
}
