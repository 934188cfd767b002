//! Signing in to the web page by a link, so that the admin key need not be shown or typed.
//!
//! Both the link's token and the key that it is exchanged for live only in this process's memory.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use uuid::Uuid;

use super::{Result, ServiceError};
use crate::digest::digest;

pub const LINK_LIFE: Duration = Duration::from_secs(10 * 60);
const SESSION_LIFE: Duration = Duration::from_secs(12 * 60 * 60);

#[derive(Default)]
pub struct Sessions {
    links: Tokens,
    keys: Tokens,
}

impl Sessions {
    /// A token that can be redeemed once, within [`LINK_LIFE`].
    pub fn new_link(&self) -> String {
        self.links.issue(LINK_LIFE)
    }

    /// Exchanges a link's token for a key with the admin key's rights.
    pub fn redeem(&self, token: &str) -> Result<String> {
        match self.links.take(token) {
            true => Ok(self.keys.issue(SESSION_LIFE)),
            false => Err(ServiceError::Unauthorized(
                "this link has been used or has expired; sign in with a key",
            )),
        }
    }

    /// Does nothing for any other kind of key.
    pub fn end(&self, key: &str) {
        self.keys.take(key);
    }

    pub(super) fn is_open(&self, key_digest: &str) -> bool {
        self.keys.live().contains_key(key_digest)
    }
}

/// Each token's digest, with when it expires.
#[derive(Default)]
struct Tokens(Mutex<HashMap<String, Instant>>);

impl Tokens {
    fn live(&self) -> MutexGuard<'_, HashMap<String, Instant>> {
        let mut tokens = self.0.lock().expect("no panic holds this lock");
        tokens.retain(|_, expiry| *expiry > Instant::now());
        tokens
    }

    fn issue(&self, life: Duration) -> String {
        let token = Uuid::new_v4().to_string();
        self.live().insert(digest(token.as_bytes()), Instant::now() + life);
        token
    }

    fn take(&self, token: &str) -> bool {
        self.live().remove(&digest(token.as_bytes())).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_expired_token_is_refused() {
        let tokens = Tokens::default();
        assert!(!tokens.take(&tokens.issue(Duration::ZERO)));
        assert!(tokens.take(&tokens.issue(LINK_LIFE)));
    }
}
