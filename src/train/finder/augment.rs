//! Varied copies of training pictures, as other cameras would have taken them.

use std::ops::Range;

use image::GrayImage;
use rand::{Rng as _, RngExt};

use super::MarkedFace;
use crate::geometry::{Eyes, Point, Similarity};
use crate::seeded::Rng;
use crate::simd::lattice::Lattice;
use crate::simd::{Level, blur};
use crate::vision::octaves::Octaves;

/// Past the 30° that is promised, so that 30° is not the rarest case.
const MAX_TILT_DEGREES: f32 = 38.0;
/// How far a copy reaches from the middle of its face, in eye distances.
const REACH: f32 = 2.2;

/// From −1 to 1, and most often near 0.
pub fn centred(rng: &mut Rng) -> f32 {
    rng.random::<f32>() - rng.random::<f32>()
}

/// Even on a logarithmic scale.
pub fn ratio(rng: &mut Rng, range: Range<f32>) -> f32 {
    range.start * (range.end / range.start).powf(rng.random())
}

/// The step of length 1 at this angle from the x axis.
pub fn direction(degrees: f32) -> Point {
    Point::new(degrees.to_radians().cos(), degrees.to_radians().sin())
}

/// Level eyes near `eyes`, as a detector's window would have them. At a `slack` of 1 they are off by
/// up to a tenth of their distance, in place and in size.
pub fn window_eyes(eyes: Eyes, slack: f32, rng: &mut Rng) -> Eyes {
    let mut off = || 0.1 * slack * rng.random_range(-1.0..1.0);
    let distance = eyes.distance() * off().exp();
    let centre = eyes.face_centre() + Point::new(off(), off()) * (0.8 * distance);
    Eyes::level(centre, distance)
}

/// `face` with its eyes about `eye_distance` apart: mirrored, tilted, stretched, cut by the edge,
/// partly covered and badly photographed, each by chance.
pub fn vary_face(face: &MarkedFace, eye_distance: f32, rng: &mut Rng) -> MarkedFace {
    let mirrored = rng.random_bool(0.5).then(|| face.mirrored());
    let face = mirrored.as_ref().unwrap_or(face);
    let tilt = if rng.random_bool(0.45) { rng.random_range(-1.0..1.0) } else { 0.4 * centred(rng) };
    let tight = rng.random_bool(0.25);
    let [left, right, top, bottom] = [0.6, 0.6, 0.75, 0.75].map(|least| {
        let cut = tight && rng.random_bool(0.6);
        eye_distance * if cut { rng.random_range(least..1.6) } else { REACH }
    });
    let eyes = face.landmarks.eyes();
    let across = direction(MAX_TILT_DEGREES * tilt) * (1.0 / eye_distance);
    let turn = Similarity { axis: eyes.right - eyes.left, shift: Point::default() };
    let across = turn.turn(across);
    let stretch = (0.12 * centred(rng)).exp();
    let down = Point::new(-across.y, across.x) * stretch;
    let origin = eyes.face_centre() - across * left - down * top;
    let (columns, rows) = ((left + right) as usize, (top + bottom) as usize);
    let mut values =
        Octaves::new(&face.pixels).read(Lattice { origin, across, down, columns, rows });

    let back = Similarity { axis: across, shift: origin }.inverse();
    let landmarks = face.landmarks.map(|point| {
        let Point { x, y } = back.apply(point);
        Point::new(x, y / stretch)
    });
    if rng.random_bool(0.15) {
        let middle =
            Point::new(left, top) + Point::new(centred(rng), centred(rng)) * 1.6 * eye_distance;
        cover(&mut values, columns, middle, eye_distance, rng);
    }
    if rng.random_bool(0.4) {
        shade(&mut values, columns, Point::new(left, top), eye_distance, rng);
    }
    MarkedFace { pixels: photograph(values, columns, eye_distance / 14.0, rng), landmarks }
}

/// Paints a plain ellipse, as a hand, a microphone, hair or dark glasses would.
fn cover(values: &mut [f32], width: usize, middle: Point, unit: f32, rng: &mut Rng) {
    let [wide, high] = [0.9, 0.55].map(|most| unit * rng.random_range(0.2..most));
    let tone = 255.0 * rng.random::<f32>().powi(2);
    for (y, row) in values.chunks_exact_mut(width).enumerate() {
        for (x, value) in row.iter_mut().enumerate() {
            let off = Point::new((x as f32 - middle.x) / wide, (y as f32 - middle.y) / high);
            *value += (tone - *value) * (5.0 * (1.0 - off.length())).clamp(0.0, 0.9);
        }
    }
}

/// Darkens one side, behind a soft or a hard edge that passes near `middle`.
fn shade(values: &mut [f32], width: usize, middle: Point, unit: f32, rng: &mut Rng) {
    let side = if rng.random() { 0.0 } else { 180.0 };
    let slope = direction(side + 100.0 * centred(rng)) * (ratio(rng, 0.4..5.0) / unit);
    let (edge, depth) = (middle.x + 0.5 * unit * centred(rng), rng.random_range(0.1..0.42));
    for (y, row) in values.chunks_exact_mut(width).enumerate() {
        for (x, value) in row.iter_mut().enumerate() {
            let past = slope.x * (x as f32 - edge) + slope.y * (y as f32 - middle.y);
            *value *= 1.0 - depth * (1.0 + past / (1.0 + past * past).sqrt());
        }
    }
}

/// Changes focus, tone and exposure, and adds noise. Blur reaches a sigma of `max_blur` pixels.
pub fn photograph(mut values: Vec<f32>, width: usize, max_blur: f32, rng: &mut Rng) -> GrayImage {
    match rng.random_range(0..10) {
        0..3 => {
            let sigma = max_blur * rng.random_range(0.3..1.0);
            values = blur::gaussian(Level::new(), &values, width, sigma);
        }
        3..6 => {
            let (soft, amount) =
                (blur::gaussian(Level::new(), &values, width, 1.0), ratio(rng, 0.3..2.0));
            values
                .iter_mut()
                .zip(soft)
                .for_each(|(value, soft)| *value += amount * (*value - soft));
        }
        _ => {}
    }
    let gamma = (0.8 * centred(rng)).exp();
    let (gain, black) = match rng.random_range(0..10) {
        0 => (ratio(rng, 0.08..0.5), 0.0),
        1 => (ratio(rng, 0.25..0.7), rng.random_range(10.0..110.0)),
        2 => (ratio(rng, 1.2..2.0), -rng.random_range(0.0..90.0)),
        _ => (ratio(rng, 0.7..1.25), 0.0),
    };
    let tones: [f32; 256] =
        std::array::from_fn(|tone| black + 255.0 * gain * (tone as f32 / 255.0).powf(gamma));
    let noise = if rng.random_bool(0.4) { ratio(rng, 2.0..22.0) * gain.sqrt() } else { 0.0 };
    let mut pixels = vec![128; values.len()];
    if noise > 0.0 {
        rng.fill_bytes(&mut pixels);
    }
    for (pixel, value) in pixels.iter_mut().zip(&values) {
        let grain = noise / 128.0 * (f32::from(*pixel) - 128.0);
        *pixel = (tones[usize::from((value + 0.5) as u8)] + grain + 0.5) as u8;
    }
    GrayImage::from_raw(width as u32, (values.len() / width) as u32, pixels).expect("whole rows")
}
