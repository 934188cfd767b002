//! Opening the database. All that differs between SQLite and PostgreSQL is in this file.

use std::path::Path;
use std::str::FromStr;
use std::time::Duration;

use sqlx::any::{AnyConnectOptions, AnyPoolOptions};
use sqlx::postgres::PgListener;
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{ConnectOptions, Connection, Executor, Row};

use super::{Result, Store, Transaction};

/// `synchronous` makes a commit durable. `secure_delete` zeroes what is freed. Temporary tables stay
/// out of the file system, and the page cache is small because the snapshots are the cache.
const PRAGMAS: &str = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; \
                       PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY; PRAGMA cache_size = -256;";

impl Store {
    /// Opens a SQLite file, creating or migrating its tables.
    pub async fn open(file: &Path) -> Result<Self> {
        sqlx::any::install_default_drivers();
        let url = SqliteConnectOptions::new().filename(file).create_if_missing(true).to_url_lossy();
        let options = AnyConnectOptions::from_url(&url)?.disable_statement_logging();
        // A pool retries a failing `after_connect` until it times out, so the first failure is met here.
        let mut first = options.connect().await?;
        first.execute(PRAGMAS).await?;
        sqlx::migrate!().run_direct(None, &mut first, false).await?;
        first.close().await?;
        let pool = |connections| {
            AnyPoolOptions::new()
                .max_connections(connections)
                // Writers wait behind a restore or the erasure of a large collection, rather than fail.
                .acquire_timeout(Duration::from_secs(600))
                .test_before_acquire(false)
                .idle_timeout(None)
                .max_lifetime(None)
                .after_connect(|connection, _| {
                    Box::pin(async move { connection.execute(PRAGMAS).await.map(drop) })
                })
                .connect_lazy_with(options.clone())
        };
        Ok(Self { readers: pool(4), writers: pool(1), postgres_url: None })
    }

    /// Connects to a PostgreSQL database that other replicas may share, creating or migrating its tables.
    pub async fn connect(url: &str) -> Result<Self> {
        sqlx::any::install_default_drivers();
        let options = AnyConnectOptions::from_str(url)?.disable_statement_logging();
        let mut first = options.connect().await?;
        sqlx::migrate!().run_direct(None, &mut first, false).await?;
        first.close().await?;
        let pool = || {
            // Without it, a replica that vanishes in mid-write would hold its collection for hours.
            const LIMIT: &str =
                "SET idle_in_transaction_session_timeout = '5min'; SET tcp_keepalives_idle = 10";
            AnyPoolOptions::new()
                .max_connections(6)
                .acquire_timeout(Duration::from_secs(5))
                .after_connect(|connection, _| {
                    Box::pin(async move { connection.execute(LIMIT).await.map(drop) })
                })
                .connect_lazy_with(options.clone())
        };
        Ok(Self { readers: pool(), writers: pool(), postgres_url: Some(url.into()) })
    }

    /// Whether other processes may change the record.
    pub fn is_shared(&self) -> bool {
        self.postgres_url.is_some()
    }

    pub async fn close(&self) {
        self.readers.close().await;
        self.writers.close().await;
    }

    /// A transaction whose reads all see the same moment.
    pub(super) async fn begin_read(&self) -> Result<Transaction> {
        Ok(match self.is_shared() {
            true => {
                self.readers.begin_with("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").await?
            }
            false => self.readers.begin().await?,
        })
    }

    /// Empties SQLite's write-ahead log, which still holds secrets as they were before being erased.
    /// Returns false if a long read is in the way, in which case it should be tried again.
    pub async fn scrub(&self) -> Result<bool> {
        if self.is_shared() {
            return Ok(true);
        }
        let mut connection = self.writers.acquire().await?;
        connection.execute("PRAGMA busy_timeout = 200").await?;
        let blocked = connection.fetch_one("PRAGMA wal_checkpoint(TRUNCATE)").await;
        connection.execute("PRAGMA busy_timeout = 5000").await?;
        Ok(blocked?.try_get::<i64, _>(0)? == 0)
    }

    /// Calls `woken` whenever any replica commits a change, until the connection fails. Wake-ups can
    /// be lost, so they only spare a listener the wait for its next poll.
    pub async fn listen(&self, woken: impl Fn()) -> Result<()> {
        let Some(url) = &self.postgres_url else { return Ok(()) };
        let mut listener = PgListener::connect(url).await?;
        listener.listen("lineament").await?;
        loop {
            listener.recv().await?;
            woken();
        }
    }
}

/// Commits a change that snapshots have to catch up on.
pub(super) async fn commit_change(mut tx: Transaction) -> Result<()> {
    if tx.backend_name() == <sqlx::Postgres as sqlx::Database>::NAME {
        tx.execute("NOTIFY lineament").await?;
    }
    Ok(tx.commit().await?)
}
