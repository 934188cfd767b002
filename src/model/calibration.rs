//! From a model's distances to scores that mean the same for every model.
//!
//! A distance becomes a *standing*: how many deviations nearer it is, on a logarithmic scale, than
//! that between two unrelated photos. Faces that share a camera, a blur or a mask all stand nearer
//! each other; that is their *crowding*. The line that a match must pass rises with the crowding, and
//! with the number of chances that a stranger has.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::error::require_within;
use crate::vision::Quality;

/// Crowding widens the strangers' distribution as it shifts it, so their tail moves this much further.
const TAIL_PER_CROWDING: f32 = 2.0;
/// As [`TAIL_PER_CROWDING`], for crowding that is seen among the runners-up, which are in the tail already.
const TAIL_PER_SEEN_CROWDING: f32 = 1.8;
/// A model's doubt is learned on known spoilings, and underrates one that it has never seen. So
/// what it has beyond a clear face's counts for this much more.
const DOUBT_MARGIN: f32 = 0.45;
const CLEAR_DOUBT: f32 = 0.03;
/// However little crowding a gallery shows, this many of its people may share the probe's condition.
const HIDDEN_PEERS: f32 = 5.0;
/// What the runners-up show and what the faces themselves suggest count alike at this many runners-up.
const EVEN_TRUST: f32 = 6.0;
/// Runners-up with this much crowding share the probe's camera.
const CAMERA_CROWDING: f32 = 1.5;
/// The mean cosine of a person's photos if they are from many cameras, and if they are from one.
const AGREEMENTS: [f32; 2] = [0.22, 0.42];
/// Averaging ever more photos raises the strangers' tail by at most this share.
const AVERAGING_GAIN: f32 = 0.14;
/// The deviations over which a score goes from 0.5 to 0.85.
const SCORE_WIDTH: f32 = 4.0;

/// Lower is more alike. Comparable only within one model.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub struct Distance(pub f32);

impl Distance {
    /// Higher is more alike, without bound. Near a distance of 1 less a cosine, it is the cosine.
    pub fn closeness(self) -> f32 {
        -self.0.max(1e-6).ln()
    }
}

/// From 0 to 1; higher is more alike.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Score(pub f32);

impl Score {
    /// The default line between a match and a stranger.
    pub const LINE: Self = Self(0.5);

    /// The score of a standing that is `lead` above the line.
    pub fn of_lead(lead: f32) -> Self {
        // Slow to reach 0 and 1, so that far candidates and near ones keep scores of their own.
        Self(0.5 + 0.5 * lead / lead.hypot(SCORE_WIDTH))
    }
}

/// Where the distances between different people lie, measured on people left out of the fit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Calibration {
    /// The median [`Distance::closeness`] of two people's photos.
    pub centre: f32,
    /// Its deviation: the unit of standings, and of the fields below.
    pub deviation: f32,
    /// The standing that 1 pair in 100 exceeds.
    pub one_percent: f32,
    /// How much further the line moves for the rate to fall e times.
    pub decay: f32,
    /// The crowding that is allowed for any two faces, as they may share a camera.
    pub camera: f32,
    /// The crowding that is added at a quality of 0.
    pub poor: f32,
    /// The crowding that is added where part of the face is blank: covered, black or white.
    pub blank: f32,
    /// How much further the line moves where one camera seems to have taken both sides. It takes
    /// away the differences that hide a look-alike, which an average crowding does not show.
    pub look_alike: f32,
    /// Whether the model was fitted to the collection that it serves, whose photos then flatter it.
    #[serde(default)]
    pub fitted_to_collection: bool,
}

/// All that the line depends on.
#[derive(Debug, Clone, Copy)]
pub struct Situation<'a> {
    /// The share of strangers that may pass.
    pub stranger_rate: f32,
    /// How many comparisons the probe was the best of.
    pub chances: usize,
    /// How many photos the nearest person's template is the mean of.
    pub averaged: usize,
    /// The mean cosine between those photos; 0 for one photo.
    pub agreement: f32,
    /// The probe's.
    pub quality: &'a Quality,
    /// The closeness that the model itself expects of strangers in these two faces' condition.
    pub doubt: f32,
    /// The standings of the people after the nearest, best first; at most [`Self::RUNNERS_UP`].
    pub runners_up: &'a [f32],
}

impl Situation<'_> {
    pub const RUNNERS_UP: usize = 9;
}

impl Calibration {
    /// How many deviations nearer than two unrelated photos `distance` is.
    pub fn standing(&self, distance: Distance) -> f32 {
        (distance.closeness() - self.centre) / self.deviation
    }

    /// The standing that a `share` of unrelated pairs exceed.
    pub fn exceeded_by(&self, share: f32) -> f32 {
        // Tukey's approximation of the normal quantile, but for its scale.
        let normal = |share: f32| (1.0 - share).powf(0.14) - share.powf(0.14);
        match share {
            ..0.01 => self.one_percent + self.decay * (0.01 / share).ln(),
            _ => self.one_percent * normal(share.min(1.0)) / normal(0.01),
        }
    }

    /// The standing that scores 0.5.
    pub fn line(&self, situation: &Situation) -> f32 {
        let Situation { stranger_rate, quality, doubt, runners_up, .. } = *situation;
        let chances = situation.chances.max(1) as f32;
        let best_of = |chances: f32| self.exceeded_by(stranger_rate / chances);
        // The runners-up show what a blank patch does. They do not show how many more look-alikes a
        // face has once it has lost its detail, which begins with the first of that loss.
        let blank =
            f32::from(quality.is_blank()) * (self.blank + self.poor * (1.0 - quality.score));
        let is_coarse = quality.lacks_detail() || !quality.is_blank();
        let coarse = f32::from(is_coarse) * self.poor * (1.0 - quality.score.powi(2));
        let doubt = (doubt + DOUBT_MARGIN * (doubt - CLEAR_DOUBT).max(0.0)) / self.deviation;
        let expected = TAIL_PER_CROWDING * (self.camera + doubt + blank);

        // Crowding is expected from the faces, and seen in the runners-up as far as they are trusted.
        let witnesses = match runners_up.len() {
            Situation::RUNNERS_UP.. => chances - 1.0,
            few => few as f32,
        };
        let trust = witnesses / (witnesses + EVEN_TRUST);
        let seen = self.seen_crowding(runners_up, chances);
        let shown = TAIL_PER_SEEN_CROWDING * seen;
        let among_all = best_of(chances) + trust * shown + (1.0 - trust) * expected;
        let among_peers = best_of(chances.min(HIDDEN_PEERS)) + expected;

        // A lone photo may be from the probe's camera, unless many runners-up show that few are.
        let lone = (situation.averaged.max(1) as f32).recip();
        let by_gallery = (1.0 - trust) * lone + trust * seen / CAMERA_CROWDING;
        let by_person = (situation.agreement - AGREEMENTS[0]) / (AGREEMENTS[1] - AGREEMENTS[0]);
        let one_camera = by_gallery.max(by_person).min(1.0);
        let line =
            among_all.max(among_peers) + self.look_alike * one_camera + TAIL_PER_CROWDING * coarse;
        line * (1.0 + AVERAGING_GAIN * (1.0 - lone))
    }

    /// How much higher the runners-up stand than unrelated people would. It is a median, so that a
    /// twin or a person enrolled twice does not sway it.
    fn seen_crowding(&self, runners_up: &[f32], chances: f32) -> f32 {
        let usual = |rank: u8| self.exceeded_by((f32::from(rank) - 0.4) / (chances + 0.2));
        let mut excesses =
            Vec::from_iter(runners_up.iter().zip(2..).map(|(&got, rank)| got - usual(rank)));
        excesses.sort_by(f32::total_cmp);
        excesses.get(excesses.len().saturating_sub(1) / 2).map_or(0.0, |median| median.max(0.0))
    }

    /// Refuses figures that no training gives, as a model file may hold any.
    pub fn check(&self) -> Result<()> {
        require_within("the calibration's centre", self.centre, -100.0..=100.0)?;
        require_within("the calibration's deviation", self.deviation, 1e-6..=100.0)?;
        require_within("the calibration's one_percent", self.one_percent, 1.0..=1e3)?;
        require_within("the calibration's decay", self.decay, 0.01..=1e3)?;
        require_within("the calibration's camera", self.camera, 0.0..=1e3)?;
        require_within("the calibration's poor", self.poor, 0.0..=1e3)?;
        require_within("the calibration's blank", self.blank, 0.0..=1e3)?;
        require_within("the calibration's look_alike", self.look_alike, 0.0..=1e3)
    }
}
