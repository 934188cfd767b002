pub type Result<T, E = StoreError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error(
        "the disk is full or cannot be written, and nothing was changed; free some space and try again"
    )]
    DiskFull,
    #[error(
        "the data was written by a newer release of Lineament; upgrade, or restore an older backup"
    )]
    NewerRelease,
    #[error("the stored data is damaged ({0}); restore a backup")]
    Damaged(String),
    #[error("the database does not answer ({0}); try again")]
    Unavailable(sqlx::Error),
    #[error("the database failed: {0}")]
    Database(sqlx::Error),
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        match error.as_database_error().and_then(|error| error.code()).as_deref() {
            // SQLite: full, a write failed, the log's index cannot grow. PostgreSQL: disk full.
            Some("13" | "778" | "4874" | "53100") => Self::DiskFull,
            // SQLite: corrupt, not a database.
            Some("11" | "26") => Self::Damaged(error.to_string()),
            // PostgreSQL: stopping, crashed, starting, too many connections, deadlock.
            Some("57P01" | "57P02" | "57P03" | "53300" | "40P01") => Self::Unavailable(error),
            None if matches!(error, sqlx::Error::Io(_) | sqlx::Error::PoolTimedOut) => {
                Self::Unavailable(error)
            }
            _ => Self::Database(error),
        }
    }
}

impl From<sqlx::migrate::MigrateError> for StoreError {
    fn from(error: sqlx::migrate::MigrateError) -> Self {
        use sqlx::migrate::MigrateError::{Execute, ExecuteMigration, VersionMissing};
        match error {
            VersionMissing(_) => Self::NewerRelease,
            Execute(cause) | ExecuteMigration(cause, _) => cause.into(),
            other => Self::Damaged(other.to_string()),
        }
    }
}
