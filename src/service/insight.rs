//! What a collection's own faces show about its model.

use uuid::Uuid;

use super::{Result, Scope, Service, ServiceError, Snapshot, Target};
use crate::eval;
use crate::gallery::{Owner, Policy};
use crate::model::{Probe, Score};
use crate::progress::Progress;
use crate::train::FaceSet;

/// Enough faces for a plot or a mean.
const SAMPLE: usize = 300;

#[derive(Debug, Default)]
pub struct Scores {
    /// A face's score for its own person, the face itself left out; 0 if someone else is nearer.
    pub matches: Vec<Score>,
    /// A face's best score when its whole person is left out.
    pub strangers: Vec<Score>,
}

fn sample(snapshot: &Snapshot) -> Vec<Owner> {
    snapshot.gallery.owners().step_by(snapshot.gallery.len().div_ceil(SAMPLE).max(1)).collect()
}

impl Service {
    pub async fn scores(&self, target: &Target) -> Result<Scores> {
        let (snapshot, mut scores) = (self.view(target, Scope::Admin).await?, Scores::default());
        for owner in sample(&snapshot) {
            let probe = match self.stored_probe(&target.caller, &snapshot, owner.face).await {
                Err(ServiceError::Unknown(..)) => continue,
                stored => stored?.1,
            };
            let snapshot = snapshot.clone();
            let (own, stranger) =
                self.compute(move || Ok(left_out(&snapshot, owner, probe))).await?;
            scores.matches.extend(own);
            scores.strangers.extend(stranger);
        }
        Ok(scores)
    }

    /// A model's offsets and cell weights on the collection's mean face, as HTML figures.
    pub async fn patterns(&self, target: &Target, id: &str) -> Result<String> {
        let snapshot = self.view(target, Scope::Admin).await?;
        let (model, mut portraits) = (self.model_in(&snapshot, id).await?.model, Vec::new());
        for owner in sample(&snapshot) {
            portraits.extend(self.store.portrait(owner.face).await?);
        }
        self.compute(move || {
            let portraits: Vec<_> =
                portraits.iter().map(|stored| stored.open()).collect::<Result<_, _>>()?;
            let faces = FaceSet::new((0..portraits.len() as u32).collect(), |index| {
                portraits[index].face()
            });
            Ok(eval::learned_figures(
                &model,
                &eval::mean_face(model.recipe(), &faces, &Progress::default())?,
            ))
        })
        .await
    }
}

/// The face's score as a match and as a stranger, where the other faces allow each.
fn left_out(snapshot: &Snapshot, owner: Owner, probe: Probe) -> (Option<Score>, Option<Score>) {
    let (probes, policy) = ([probe], Policy { top: 1, ..snapshot.policy() });
    let best_without = |gone: &dyn Fn(Uuid) -> bool| {
        let mut gallery = snapshot.gallery.clone();
        gallery.remove_from(owner.person, gone);
        gallery.identify(&snapshot.head.model.calibration, &probes, &policy)[0]
            .candidates
            .first()
            .copied()
    };
    let has_others = snapshot.people.by_id(owner.person).is_some_and(|person| person.faces > 1);
    let own = has_others.then(|| {
        best_without(&|face| face == owner.face).filter(|best| best.person == owner.person)
    });
    (
        own.map(|best| best.map_or(Score(0.0), |best| best.score)),
        best_without(&|_| true).map(|best| best.score),
    )
}
