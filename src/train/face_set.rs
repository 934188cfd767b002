//! Labelled faces that are loaded only while they are needed.

use std::sync::Arc;

use rayon::prelude::*;

use crate::Result;
use crate::dataset::people::choose;
use crate::gallery::{Gallery, Owner};
use crate::model::Model;
use crate::progress::Progress;
use crate::vision::Face;

type Loader<'a> = dyn Fn(usize) -> Result<Face> + Send + Sync + 'a;

/// Clones and subsets share the loader, and hold no picture.
#[derive(Clone)]
pub struct FaceSet<'a> {
    people: Vec<u32>,
    /// What `load` knows each face as.
    sources: Vec<usize>,
    load: Arc<Loader<'a>>,
}

impl<'a> FaceSet<'a> {
    /// Face `i` is `load(i)`, and shows the person numbered `people[i]`.
    pub fn new(people: Vec<u32>, load: impl Fn(usize) -> Result<Face> + Send + Sync + 'a) -> Self {
        Self { sources: (0..people.len()).collect(), people, load: Arc::new(load) }
    }

    pub fn len(&self) -> usize {
        self.people.len()
    }

    pub fn is_empty(&self) -> bool {
        self.people.is_empty()
    }

    /// Each face's person.
    pub fn people(&self) -> &[u32] {
        &self.people
    }

    /// Loads the face anew.
    pub fn face(&self, index: usize) -> Result<Face> {
        (self.load)(self.sources[index])
    }

    /// Its face `i` is face `indices[i]` of this set.
    pub fn subset(&self, indices: &[usize]) -> Self {
        Self {
            people: indices.iter().map(|&index| self.people[index]).collect(),
            sources: indices.iter().map(|&index| self.sources[index]).collect(),
            load: self.load.clone(),
        }
    }

    /// At most `limit` faces: those of a seeded choice of people, preferring people with several.
    pub fn at_most(&self, limit: usize, seed: u64) -> Self {
        self.subset(&choose(&self.people, limit, seed))
    }

    /// Applies `work` to every face in parallel, as one stage of `progress`.
    pub fn map<T: Send>(
        &self,
        stage: &str,
        progress: &Progress,
        work: impl Fn(&Face) -> T + Sync,
    ) -> Result<Vec<T>> {
        progress.begin(stage, self.len());
        let one = |index| progress.step().and_then(|()| self.face(index)).map(|face| work(&face));
        (0..self.len()).into_par_iter().map(one).collect()
    }

    /// Every face enrolled under `model`, with [`Owner::numbered`] ids.
    pub fn gallery(&self, model: &Arc<Model>, stage: &str, progress: &Progress) -> Result<Gallery> {
        // Loose templates are several times the size of packed ones, so few are held at once.
        const BATCH: usize = 1024;
        progress.begin(stage, self.len());
        let entry = |index| {
            progress.step()?;
            Ok((Owner::numbered(index, self.people[index]), model.template(&self.face(index)?)))
        };
        let mut gallery = Gallery::new(model.clone());
        for start in (0..self.len()).step_by(BATCH) {
            let batch = (start..self.len().min(start + BATCH)).into_par_iter().map(entry);
            gallery.extend(batch.collect::<Result<Vec<_>>>()?);
        }
        Ok(gallery)
    }
}
