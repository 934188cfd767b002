//! `lineament serve`, as a child process.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Output};

use rustix::process::{Pid, Signal, kill_process};
use sqlx::{ConnectOptions, Connection};
use tempfile::TempDir;

use super::api::Api;
use super::wait_for;

pub const SQLITE: (&str, &str) = ("database_url", "");

pub fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(work)
}

/// Returns its URL.
pub fn new_postgres_database() -> String {
    let server = std::env::var("TEST_POSTGRES_URL")
        .expect("TEST_POSTGRES_URL is a PostgreSQL's URL, without a database");
    let name = format!("test_{}", uuid::Uuid::new_v4().simple());
    block_on(async {
        let mut connection =
            sqlx::PgConnection::connect(&format!("{server}/postgres")).await.unwrap();
        sqlx::raw_sql(sqlx::AssertSqlSafe(format!("CREATE DATABASE {name}")))
            .execute(&mut connection)
            .await
            .unwrap();
        connection.close().await.unwrap();
    });
    format!("{server}/{name}")
}

pub struct Server {
    pub folder: TempDir,
    pub settings: BTreeMap<String, String>,
    child: Option<Child>,
    api: Api,
}

impl Deref for Server {
    type Target = Api;
    fn deref(&self) -> &Api {
        &self.api
    }
}

impl Server {
    pub fn start() -> Self {
        Self::with(&[])
    }

    /// Starts with settings that differ from the defaults.
    pub fn with(settings: &[(&str, &str)]) -> Self {
        let mut server = Self::stopped(settings);
        server.resume();
        server
    }

    /// For what is particular to SQLite and its files.
    pub fn on_sqlite(settings: &[(&str, &str)]) -> Self {
        Self::with(&[settings, &[SQLITE]].concat())
    }

    /// If `TEST_POSTGRES_URL` is set, and the settings name no database, it gets a new one there.
    pub fn stopped(settings: &[(&str, &str)]) -> Self {
        let mut settings = BTreeMap::from_iter(
            settings.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())),
        );
        if std::env::var_os("TEST_POSTGRES_URL").is_some() && !settings.contains_key("database_url")
        {
            settings.insert("database_url".into(), new_postgres_database());
            settings.entry("api_key".into()).or_insert_with(|| uuid::Uuid::new_v4().to_string());
        }
        Self { folder: tempfile::tempdir().unwrap(), settings, child: None, api: Api::new("", "") }
    }

    pub fn data(&self) -> PathBuf {
        self.folder.path().join("data")
    }

    /// The binary, run in this server's folder and under its settings alone.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_lineament"));
        let variables = self
            .settings
            .iter()
            .map(|(name, value)| (format!("LINEAMENT_{}", name.to_uppercase()), value));
        command.args(args).current_dir(self.folder.path()).env_clear().envs(variables);
        command
    }

    /// Runs a command that must succeed, and returns what it printed.
    pub fn cli(&self, args: &[&str]) -> String {
        let Output { status, stdout, stderr } = self.command(args).output().unwrap();
        assert!(status.success(), "{args:?}: {}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stdout).unwrap()
    }

    /// Runs a command that must fail, and returns its message.
    pub fn cli_error(&self, args: &[&str]) -> String {
        let Output { status, stderr, .. } = self.command(args).output().unwrap();
        assert_eq!(status.code(), Some(1), "{args:?}: {}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stderr).unwrap()
    }

    /// Starts the process without waiting for it to serve.
    pub fn spawn(&mut self) {
        self.spawn_as(self.command(&["serve", "--listen", "127.0.0.1:0"]));
    }

    pub fn spawn_as(&mut self, mut command: Command) {
        _ = fs::remove_file(self.data().join("address"));
        let file = |name| {
            File::options().create(true).append(true).open(self.folder.path().join(name)).unwrap()
        };
        self.child = Some(command.stdout(file("out")).stderr(file("log")).spawn().unwrap());
    }

    pub fn resume(&mut self) {
        self.spawn();
        self.connect();
    }

    /// Waits for the process to serve.
    pub fn connect(&mut self) {
        let saved = |data: &Path, name| {
            fs::read_to_string(data.join(name)).ok().filter(|text| !text.is_empty())
        };
        let address = wait_for("the service to start", || {
            assert_eq!(self.child.as_mut().unwrap().try_wait().unwrap(), None, "{}", self.log());
            saved(&self.data(), "address")
        });
        let given = self.settings.get("api_key").cloned();
        let key = given.or_else(|| saved(&self.data(), "admin.key")).unwrap();
        self.api = Api::new(&address, key.trim());
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(self.child.as_ref().unwrap()), signal).unwrap();
    }

    pub fn wait(&mut self) -> ExitStatus {
        self.child.take().unwrap().wait().unwrap()
    }

    /// `kill -9`.
    pub fn kill(&mut self) {
        self.signal(Signal::KILL);
        self.wait();
    }

    pub fn stop(&mut self) {
        self.signal(Signal::TERM);
        assert!(self.wait().success(), "{}", self.log());
    }

    pub fn crash_and_resume(&mut self) {
        self.kill();
        self.resume();
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.folder.path().join("log")).unwrap()
    }

    /// Every file of the data folder, end to end.
    pub fn stored_bytes(&self) -> Vec<u8> {
        let files = lineament::dataset::folder::files_under(&self.data()).unwrap();
        files.iter().flat_map(|file| fs::read(file).unwrap_or_default()).collect()
    }

    /// The first column of a query's rows, read from the service's database behind its back.
    pub fn query<
        T: Send + Unpin + for<'r> sqlx::Decode<'r, sqlx::Sqlite> + sqlx::Type<sqlx::Sqlite>,
    >(
        &self,
        sql: &str,
    ) -> Vec<T> {
        let options =
            sqlx::sqlite::SqliteConnectOptions::new().filename(self.data().join("lineament.db"));
        block_on(async {
            let mut database = options.connect().await.unwrap();
            let rows = sqlx::query_scalar(sqlx::AssertSqlSafe(sql))
                .fetch_all(&mut database)
                .await
                .unwrap();
            database.close().await.unwrap();
            rows
        })
    }

    /// The clock ticks that the process's threads of ordinary priority have run for, among those
    /// whose names start with `prefix`. Linux only.
    pub fn ordinary_ticks(&self, prefix: &str) -> u64 {
        const USER_TIME: usize = 13;
        const POLICY: usize = 40;
        let threads = fs::read_dir(format!("/proc/{}/task", self.child.as_ref().unwrap().id()));
        let ticks = |thread: std::io::Result<fs::DirEntry>| {
            let stat = fs::read_to_string(thread.ok()?.path().join("stat")).ok()?;
            let fields = Vec::from_iter(stat.split(' '));
            let counts = fields[1].starts_with(&format!("({prefix}")) && fields[POLICY] == "0";
            counts.then(|| fields[USER_TIME].parse::<u64>().unwrap())
        };
        threads.unwrap().filter_map(ticks).sum()
    }

    /// A figure of the process's memory in megabytes: `VmRSS` for now, `VmHWM` for its peak. Linux only.
    pub fn memory(&self, figure: &str) -> f64 {
        let status =
            fs::read_to_string(format!("/proc/{}/status", self.child.as_ref().unwrap().id()))
                .unwrap();
        let line = status.lines().find(|line| line.starts_with(figure)).unwrap();
        line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap() / 1024.0
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some(child) = &mut self.child {
            _ = child.kill();
            _ = child.wait();
        }
    }
}
