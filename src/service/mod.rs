//! Enrolling, identifying and training, over the store and the snapshots of it that are in memory.
//!
//! Every call takes a [`Caller`] and checks its rights, so each interface inherits them.

mod access;
pub mod allocator;
mod backup;
mod catch_up;
mod collections;
mod compute;
mod data_folder;
mod described;
mod directory;
mod edit;
mod enroll;
mod error;
mod faces;
mod follow;
mod insight;
mod intake;
mod jobs;
mod keys;
mod known_keys;
mod memory;
mod metrics;
mod models;
mod name;
mod people;
mod pictures;
mod recognize;
mod registry;
mod scrub;
mod sessions;
pub mod settings;
mod snapshot;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio::sync::{Mutex, Notify};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::digest::digest;
use crate::model::{Recognizer, builtin};
use crate::store::Store;
pub use crate::store::keys::Scope;
use crate::vision::Finder;
pub use access::{Caller, Target};
pub use collections::CollectionStart;
pub use data_folder::{ADDRESS_FILE, KEY_FILE};
pub use described::Described;
pub use directory::{PeoplePage, Person};
pub use error::{Conflict, PANICKED, Result, ServiceError, Thing, unless_unknown};
pub use faces::{FacePage, FaceRecord};
pub use insight::Scores;
pub use intake::{EnrolledFace, Enrolment};
pub use jobs::JobView;
pub use memory::Reservation;
pub use models::ModelList;
pub use name::Name;
pub use people::PersonChange;
pub use pictures::Picture;
pub use recognize::{Asked, Detection, Identification, Naming, SeenFace, Verification};
pub use sessions::LINK_LIFE;
pub use settings::Settings;
pub use snapshot::Snapshot;

pub struct Service {
    pub settings: Settings,
    pub metrics: metrics::Metrics,
    pub memory: memory::Memory,
    pub sessions: sessions::Sessions,
    /// Where the admin key was saved, if this start made it.
    pub new_key_file: Option<PathBuf>,
    pub folder: data_folder::DataFolder,
    store: Store,
    admin_digest: String,
    known_keys: known_keys::KnownKeys,
    finder: Finder,
    default_model: Recognizer,
    collections: registry::Registry,
    confirmed: follow::Confirmed,
    foreground: compute::Pool,
    erasing: compute::Pool,
    background: compute::Pool,
    scrubbing: scrub::Scrubbing,
    backing_up: Mutex<()>,
    /// Wakes the job runner.
    work_queued: Notify,
    /// Says that a snapshot has been replaced.
    published: Notify,
    /// Commits, scrubs and the job runner, which a shutdown waits for.
    tasks: TaskTracker,
    stopping: CancellationToken,
}

impl Service {
    /// Opens the data folder, loads every collection and starts running jobs.
    pub async fn start(settings: Settings) -> Result<Arc<Self>> {
        let default_model = builtin::load(&settings.default_model)?;
        let given = |path: &Path| Some(path.to_owned()).filter(|path| !path.as_os_str().is_empty());
        let finder = Finder::read(
            given(&settings.detector_model).as_deref(),
            given(&settings.landmark_model).as_deref(),
        )?;
        let folder = data_folder::DataFolder::open(&settings.data)?;
        let store = match settings.database_url.as_str() {
            "" => Store::open(&folder.database()?).await?,
            url => Store::connect(url).await?,
        };
        let (admin_key, is_new) = match settings.api_key.trim() {
            "" => folder.admin_key()?,
            key => (key.to_owned(), false),
        };
        let foreground = compute::Pool::foreground(settings.threads)?;
        let service = Arc::new(Self {
            metrics: metrics::Metrics::default(),
            memory: memory::Memory::new(settings.request_memory_mb),
            sessions: sessions::Sessions::default(),
            new_key_file: is_new.then(|| folder.key_file()),
            admin_digest: digest(admin_key.as_bytes()),
            known_keys: known_keys::KnownKeys::default(),
            collections: registry::Registry::default(),
            confirmed: follow::Confirmed::now(),
            erasing: compute::Pool::erasing(&foreground)?,
            foreground,
            background: compute::Pool::background(settings.threads)?,
            scrubbing: scrub::Scrubbing::default(),
            backing_up: Mutex::new(()),
            work_queued: Notify::new(),
            published: Notify::new(),
            tasks: TaskTracker::new(),
            stopping: CancellationToken::new(),
            settings,
            folder,
            store,
            finder,
            default_model,
        });
        service.catch_up_all().await?;
        allocator::tidy().await;
        if service.store.is_shared() {
            service.tasks.spawn(service.clone().follow());
        } else {
            service.store.expire_leases().await?;
            // A crash may have come between an erasure and its scrub.
            service.scrub().await;
            service.tasks.spawn(service.clone().retry_scrubs());
        }
        service.tasks.spawn(service.clone().run_jobs());
        service.tasks.spawn(service.clone().return_memory());
        Ok(service)
    }

    async fn return_memory(self: Arc<Self>) {
        self.stopping.run_until_cancelled(allocator::trim_after(&self.published)).await;
    }

    /// Whether nobody is enrolled.
    pub fn is_empty(&self) -> bool {
        self.collections.snapshots().iter().all(|snapshot| snapshot.people.is_empty())
    }

    /// Fails unless requests can be served.
    pub fn check_ready(&self) -> Result<()> {
        if self.stopping.is_cancelled() {
            return Err(ServiceError::Busy("the service is shutting down"));
        }
        self.require_current()
    }

    /// Hands a running job back to the queue, waits for commits, and closes the database.
    pub async fn stop(&self) {
        self.stopping.cancel();
        self.tasks.close();
        self.tasks.wait().await;
        self.store.close().await;
    }
}
