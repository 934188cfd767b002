//! Eight rectified, contrast-normalised derivatives at every pixel, pooled over small cells.

use fearless_simd::{Level, Simd, dispatch, f32x16, prelude::*};

const LANES: usize = 16;
pub const CHANNELS: usize = 8;
/// The side of the picture.
pub const SIDE: usize = 112;
/// The side of a cell. A pixel is shared between the two nearest along each axis.
const CELL: usize = 4;
/// Cells along each side.
pub const GRID: usize = SIDE / CELL;
/// The share of each pixel of a cell that goes to it and the one before, as against the one after.
const TENT: [f32; CELL] = [0.875, 0.625, 0.375, 0.125];
const DIAGONAL: f32 = std::f32::consts::FRAC_1_SQRT_2;

/// A picture with its edge pixels repeated once all round.
type Framed = [[f32; SIDE + 2]; SIDE + 2];
/// By row of cells, then channel, then column.
pub type Pooled = [[[f32; GRID]; CHANNELS]; GRID];

/// Slopes towards eight directions, from rightward and turning down. A slope of `softness` counts half.
pub fn edges(level: Level, tones: &[f32], softness: f32) -> Box<Pooled> {
    dispatch!(level, simd => pool::<_, false>(simd, &frame(tones), softness))
}

/// Dark lines across four directions, then bright ones. A curvature of `softness` counts half.
pub fn ridges(level: Level, tones: &[f32], softness: f32) -> Box<Pooled> {
    dispatch!(level, simd => pool::<_, true>(simd, &frame(tones), softness))
}

#[inline(always)]
fn frame(tones: &[f32]) -> Framed {
    let mut framed = [[0.0; SIDE + 2]; SIDE + 2];
    for (y, row) in framed.iter_mut().enumerate() {
        row[1..=SIDE].copy_from_slice(&tones[(y.clamp(1, SIDE) - 1) * SIDE..][..SIDE]);
        (row[0], row[SIDE + 1]) = (row[1], row[SIDE]);
    }
    framed
}

#[inline(always)]
fn responses<S: Simd, const RIDGES: bool>(
    simd: S,
    framed: &Framed,
    (x, y): (usize, usize),
    softness: f32,
) -> [f32x16<S>; CHANNELS] {
    let (above, level, below) = (&framed[y][x..], &framed[y + 1][x..], &framed[y + 2][x..]);
    let (left, right) = (load(simd, level, 0), load(simd, level, 2));
    let (up, down) = (load(simd, above, 1), load(simd, below, 1));
    let (signed, strength, floor) = if RIDGES {
        let centre = load(simd, level, 1);
        let (across, along) = (left + right - centre - centre, up + down - centre - centre);
        let (round, plus) = ((across + along) * 0.5, (across - along) * 0.5);
        let falling = load(simd, below, 2) + load(simd, above, 0);
        let cross = (falling - load(simd, below, 0) - load(simd, above, 2)) * 0.25;
        let strength = ((round * round + plus * plus + cross * cross) * 2.0).sqrt();
        let round = round * 0.8;
        ([round + plus, round + cross, round - plus, round - cross], strength, 0.2)
    } else {
        let (dx, dy) = (right - left, down - up);
        ([dx, (dx + dy) * DIAGONAL, dy, (dy - dx) * DIAGONAL], (dx * dx + dy * dy).sqrt(), 0.59)
    };
    // The floor narrows each channel to the directions near its own.
    let (floor, gain) = (strength * floor, f32x16::splat(simd, 1.0) / (strength + softness));
    let mut responses = [gain; CHANNELS];
    for (channel, response) in signed.into_iter().enumerate() {
        responses[channel] = (response - floor).max(0.0) * gain;
        responses[channel + CHANNELS / 2] = (-response - floor).max(0.0) * gain;
    }
    responses
}

#[inline(always)]
fn load<S: Simd>(simd: S, row: &[f32], at: usize) -> f32x16<S> {
    f32x16::from_slice(simd, &row[at..at + LANES])
}

#[inline(always)]
fn pool<S: Simd, const RIDGES: bool>(simd: S, framed: &Framed, softness: f32) -> Box<Pooled> {
    const MARGIN: usize = CELL / 2;
    let mut pooled = Box::new([[[0.0; GRID]; CHANNELS]; GRID]);
    let mut carried = [[0.0; SIDE]; CHANNELS];
    // A band is the rows between the middles of two rows of cells. It ends one and begins the next.
    for band in 0..=GRID {
        let mut ended = [[0.0; SIDE + 2 * MARGIN]; CHANNELS];
        for x in (0..SIDE).step_by(LANES) {
            let mut upper = [f32x16::splat(simd, 0.0); CHANNELS];
            let mut lower = upper;
            for (step, share) in TENT.into_iter().enumerate() {
                let y = (band * CELL + step).wrapping_sub(MARGIN);
                if y < SIDE {
                    let responses = responses::<S, RIDGES>(simd, framed, (x, y), softness);
                    for (channel, response) in responses.into_iter().enumerate() {
                        upper[channel] += response * share;
                        lower[channel] += response * (1.0 - share);
                    }
                }
            }
            for channel in 0..CHANNELS {
                let whole = upper[channel] + load(simd, &carried[channel], x);
                whole.store_slice(&mut ended[channel][MARGIN + x..][..LANES]);
                lower[channel].store_slice(&mut carried[channel][x..][..LANES]);
            }
        }
        let Some(cells) = pooled.get_mut(band.wrapping_sub(1)) else { continue };
        for (cells, row) in cells.iter_mut().zip(&ended) {
            let [a, b, c, d] = TENT;
            let runs = row.as_chunks::<CELL>().0;
            for ((cell, near), far) in cells.iter_mut().zip(runs).zip(&runs[1..]) {
                *cell = (near[0] + far[3]) * d
                    + (near[1] + far[2]) * c
                    + (near[2] + far[1]) * b
                    + (near[3] + far[0]) * a;
            }
        }
    }
    pooled
}

#[cfg(test)]
mod tests {
    use std::f32::consts::TAU;

    use rand::RngExt;

    use super::*;
    use crate::{seeded, simd::supported_levels};

    fn oracle(tones: &[f32], ridge: bool, [row, channel, column]: [usize; 3]) -> f32 {
        let at = |x: i32, y: i32| tones[(y.clamp(0, 111) * 112 + x.clamp(0, 111)) as usize];
        let response = |x, y| {
            let xx = at(x - 1, y) + at(x + 1, y) - 2.0 * at(x, y);
            let yy = at(x, y - 1) + at(x, y + 1) - 2.0 * at(x, y);
            let xy =
                (at(x + 1, y + 1) + at(x - 1, y - 1) - at(x - 1, y + 1) - at(x + 1, y - 1)) / 4.0;
            let (dx, dy) = (at(x + 1, y) - at(x - 1, y), at(x, y + 1) - at(x, y - 1));
            let (sin, cos) = (TAU * channel as f32 / if ridge { 4.0 } else { 8.0 }).sin_cos();
            let sign = if channel < 4 { 1.0 } else { -1.0 };
            let (signed, strength, floor) = if ridge {
                let bend = 0.4 * (xx + yy) + 0.5 * (xx - yy) * cos + xy * sin;
                (sign * bend, (xx * xx + yy * yy + 2.0 * xy * xy).sqrt(), 0.2)
            } else {
                (dx * cos + dy * sin, dx.hypot(dy), 0.59)
            };
            (signed - floor * strength).max(0.0) / (strength + 3.0)
        };
        let tent =
            |pixel: i32, cell: usize| 1.0 - (pixel as f32 - 1.5 - 4.0 * cell as f32).abs() / 4.0;
        let near = |cell| (0..112).filter(move |&pixel| tent(pixel, cell) > 0.0);
        let pixels = near(row).flat_map(|y| near(column).map(move |x| (x, y)));
        pixels.map(|(x, y)| tent(x, column) * tent(y, row) * response(x, y)).sum()
    }

    #[test]
    fn every_level_gives_the_same_bits_and_matches_one_pixel_at_a_time() {
        let mut rng = seeded::rng(9, 0);
        let tones: Vec<f32> = (0..SIDE * SIDE).map(|_| rng.random_range(0.0..30.0)).collect();
        for ridge in [false, true] {
            let kernel = if ridge { ridges } else { edges };
            let first = kernel(Level::baseline(), &tones, 3.0);
            for (index, got) in first.as_flattened().as_flattened().iter().enumerate() {
                let place = [index / GRID / CHANNELS, index / GRID % CHANNELS, index % GRID];
                assert!((got - oracle(&tones, ridge, place)).abs() < 1e-4, "{ridge}, {place:?}");
            }
            for level in supported_levels() {
                assert!(kernel(level, &tones, 3.0) == first, "{level:?}");
            }
        }
    }
}
