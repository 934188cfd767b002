//! Opening the database. All that differs between SQLite and PostgreSQL is in this file, but for
//! how `backup` copies between them.

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use sqlx::any::{AnyConnectOptions, AnyPoolOptions};
use sqlx::postgres::PgListener;
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{AnyConnection, ConnectOptions, Connection, Executor, Row};

use super::{Result, Store, Transaction};

/// `synchronous` makes a commit durable. `secure_delete` zeroes what is freed. Temporary tables stay
/// out of the file system, and the page cache is small because the snapshots are the cache.
const PRAGMAS: &str = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; \
                       PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY; PRAGMA cache_size = -256;";

/// Without the first two, a replica that vanishes in mid-write would hold its collection for hours.
/// The rest leave the planner only lookups by index, which every query here is written for. It would
/// otherwise scan and join whole tables whenever they have outgrown its statistics.
const POSTGRES_SETTINGS: &str = "SET idle_in_transaction_session_timeout = '5min'; \
    SET tcp_keepalives_idle = 10; SET enable_seqscan = off; SET enable_bitmapscan = off; \
    SET enable_hashjoin = off; SET enable_mergejoin = off; SET enable_material = off; SET jit = off";
/// For a connection that is about to go through whole tables, and is closed afterwards.
pub(super) const ROOMY_CACHE: &str = "PRAGMA cache_size = -32768";

pub(super) enum Location {
    Sqlite(PathBuf),
    Postgres(String),
}

fn sqlite_options(file: &Path) -> Result<AnyConnectOptions> {
    sqlx::any::install_default_drivers();
    let url = SqliteConnectOptions::new().filename(file).create_if_missing(true).to_url_lossy();
    Ok(AnyConnectOptions::from_url(&url)?.disable_statement_logging())
}

/// Connects under `settings`, and creates or migrates the tables.
async fn migrated(options: &AnyConnectOptions, settings: &'static str) -> Result<AnyConnection> {
    let mut connection = options.connect().await?;
    connection.execute(settings).await?;
    sqlx::migrate!().run_direct(None, &mut connection, false).await?;
    Ok(connection)
}

/// A new SQLite file with empty tables. It is thrown away unless it is written whole, so it needs
/// no journal.
pub(super) async fn create_scratch(file: &Path) -> Result<AnyConnection> {
    let settings = "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA foreign_keys = OFF";
    migrated(&sqlite_options(file)?, settings).await
}

pub(super) fn is_postgres(connection: &AnyConnection) -> bool {
    connection.backend_name() == <sqlx::Postgres as sqlx::Database>::NAME
}

/// What a cast to bytes is written as.
pub(super) fn bytes_type(connection: &AnyConnection) -> &'static str {
    if is_postgres(connection) { "BYTEA" } else { "BLOB" }
}

/// For a transaction that reads whole tables page by page. Where its statistics are stale,
/// PostgreSQL would sort all that is left for every page.
pub(super) async fn page_by_index(tx: &mut Transaction) -> Result<()> {
    if is_postgres(tx) {
        tx.execute("SET LOCAL enable_sort = off").await?;
    }
    Ok(())
}

impl Store {
    /// Opens a SQLite file, creating or migrating its tables.
    pub async fn open(file: &Path) -> Result<Self> {
        let options = sqlite_options(file)?;
        // A pool retries a failing `after_connect` until it times out, so the first failure is met here.
        migrated(&options, PRAGMAS).await?.close().await?;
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
        Ok(Self { readers: pool(4), writers: pool(1), location: Location::Sqlite(file.into()) })
    }

    /// Connects to a PostgreSQL database that other replicas may share, creating or migrating its tables.
    pub async fn connect(url: &str) -> Result<Self> {
        sqlx::any::install_default_drivers();
        let options = AnyConnectOptions::from_str(url)?.disable_statement_logging();
        migrated(&options, POSTGRES_SETTINGS).await?.close().await?;
        let pool = || {
            AnyPoolOptions::new()
                .max_connections(6)
                .acquire_timeout(Duration::from_secs(5))
                .after_connect(|connection, _| {
                    Box::pin(async move { connection.execute(POSTGRES_SETTINGS).await.map(drop) })
                })
                .connect_lazy_with(options.clone())
        };
        Ok(Self { readers: pool(), writers: pool(), location: Location::Postgres(url.into()) })
    }

    /// Whether other processes may change the record.
    pub fn is_shared(&self) -> bool {
        matches!(self.location, Location::Postgres(_))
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
        let Location::Postgres(url) = &self.location else { return Ok(()) };
        let mut listener = PgListener::connect(url).await?;
        listener.listen("lineament").await?;
        loop {
            listener.recv().await?;
            woken();
        }
    }
}

/// Commits a change that snapshots have to catch up on.
pub(super) async fn commit_change(mut tx: sqlx::Transaction<'_, sqlx::Any>) -> Result<()> {
    if is_postgres(&tx) {
        tx.execute("NOTIFY lineament").await?;
    }
    Ok(tx.commit().await?)
}
