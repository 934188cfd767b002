//! One collection at one moment. It never changes, so readers never wait.

use jiff::Timestamp;
use uuid::Uuid;

use super::Name;
use super::directory::Directory;
use crate::gallery::{Gallery, Policy};
use crate::model::Recognizer;
use crate::store::collections::Version;
use crate::store::models::{ModelRecord, Origin};
use crate::store::reading::Head;
use crate::train::adapt;

#[derive(Clone)]
pub struct Snapshot {
    pub head: Head,
    pub gallery: Gallery,
    pub people: Directory,
}

impl Snapshot {
    /// An empty collection that is not stored. Its id is nil.
    pub(super) fn unborn(name: &Name, recognizer: &Recognizer) -> Self {
        let model = ModelRecord {
            id: recognizer.model.id().to_owned(),
            origin: Origin::Default,
            calibration: recognizer.calibration.clone(),
            trained_faces: 0,
            holds_erased: false,
            added_at: Timestamp::now(),
            activated_revision: 0,
        };
        let head = Head {
            version: Version { collection: Uuid::nil(), generation: Uuid::nil(), revision: 0 },
            name: name.as_str().to_owned(),
            stranger_rate: Policy::default().stranger_rate,
            threshold: Policy::default().threshold,
            faces_at_training: 0,
            model,
        };
        Self { head, gallery: Gallery::new(recognizer.model.clone()), people: Directory::default() }
    }

    pub fn id(&self) -> Uuid {
        self.head.version.collection
    }

    pub fn recognizer(&self) -> Recognizer {
        Recognizer {
            model: self.gallery.model().clone(),
            calibration: self.head.model.calibration.clone(),
        }
    }

    /// How this collection decides, unless a request says otherwise.
    pub fn policy(&self) -> Policy {
        Policy {
            threshold: self.head.threshold,
            stranger_rate: self.head.stranger_rate,
            ..Policy::default()
        }
    }

    /// Whether the collection has grown enough since it was last trained to gain from training.
    pub fn worth_training(&self) -> bool {
        adapt::worth_training(self.people.len(), self.gallery.len(), self.head.faces_at_training)
    }
}
