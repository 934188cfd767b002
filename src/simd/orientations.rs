//! Histograms of gradient direction in small cells about given points.

use fearless_simd::{Level, Simd, dispatch, f32x8, i32x8, prelude::*};

use crate::geometry::Point;

const DIRECTIONS: usize = 8;
/// The cells along each side of the square about a point.
const CELLS: usize = 3;
/// The numbers that describe one point.
pub const PER_POINT: usize = CELLS * CELLS * DIRECTIONS;

const DIAGONAL: f32 = std::f32::consts::FRAC_1_SQRT_2;
const COSINES: [f32; 8] = [1.0, DIAGONAL, 0.0, -DIAGONAL, -1.0, -DIAGONAL, 0.0, DIAGONAL];
const SINES: [f32; 8] = [0.0, DIAGONAL, 1.0, DIAGONAL, 0.0, -DIAGONAL, -1.0, -DIAGONAL];
/// A point's histograms are divided by their total plus this share of the average point's, so that
/// noise on smooth skin is not blown up.
const DAMPING: f32 = 0.25;

/// [`PER_POINT`] numbers from 0 to 255 for each of `points` in a square `crop`: the square roots of
/// each cell's and direction's share of the gradient there. Cells are `cell` pixels wide.
pub fn describe(level: Level, crop: &[f32], points: &[Point], cell: f32) -> Vec<i16> {
    dispatch!(level, simd => histograms(simd, crop, points, cell))
}

/// Entry (x, y) of this table, one shorter each way than the crop, sums the gradients of the pixels
/// from (1, 1) to (x, y).
#[inline(always)]
fn running_sums<S: Simd>(simd: S, crop: &[f32], side: usize) -> Vec<[f32; DIRECTIONS]> {
    let (cosines, sines) = (f32x8::load_array(simd, COSINES), f32x8::load_array(simd, SINES));
    let (stride, inner) = (side - 1, side - 2);
    let mut sums = vec![[0.0; DIRECTIONS]; stride * stride];
    let (mut across, mut down) = (vec![0.0; inner], vec![0.0; inner]);
    for y in 1..stride {
        let row = |y: usize, x: usize| &crop[y * side + x..][..inner];
        subtract(row(y, 2), row(y, 0), &mut across);
        subtract(row(y + 1, 1), row(y - 1, 1), &mut down);
        let (earlier, current) = sums[(y - 1) * stride + 1..].split_at_mut(stride);
        let gradients = across.iter().zip(&down);
        let mut along_row = f32x8::splat(simd, 0.0);
        for ((&dx, &dy), (earlier, current)) in gradients.zip(earlier.iter().zip(current)) {
            // The part across each direction is the part along the one a quarter turn on. Their
            // difference falls from the full length to nothing over the 45° to the next direction.
            let along = cosines * dx + sines * dy;
            along_row += (along - along.rotate_elements_left::<2>().abs()).max(0.0);
            (along_row + f32x8::load_array_ref(simd, earlier)).store_array(current);
        }
    }
    sums
}

#[inline(always)]
fn subtract(from: &[f32], these: &[f32], differences: &mut [f32]) {
    for (difference, (a, b)) in differences.iter_mut().zip(from.iter().zip(these)) {
        *difference = a - b;
    }
}

#[inline(always)]
fn histograms<S: Simd>(simd: S, crop: &[f32], points: &[Point], cell: f32) -> Vec<i16> {
    let side = crop.len().isqrt();
    let (sums, stride) = (running_sums(simd, crop, side), side - 1);
    let edges = |middle: f32| {
        std::array::from_fn::<_, { CELLS + 1 }, _>(|edge| {
            let place = middle - 0.5 + (edge as f32 - CELLS as f32 / 2.0) * cell;
            let place = place.clamp(0.0, (stride - 1) as f32);
            let before = (place as u32 as usize).min(stride - 2);
            (before, place - before as f32)
        })
    };
    let zero = f32x8::splat(simd, 0.0);
    let mut cells = Vec::with_capacity(points.len() * CELLS * CELLS);
    let mut totals = Vec::with_capacity(points.len());
    for point in points {
        let (columns, mut corners) = (edges(point.x), [[zero; CELLS + 1]; CELLS + 1]);
        for (corners, (y, down)) in corners.iter_mut().zip(edges(point.y)) {
            for (corner, (x, across)) in corners.iter_mut().zip(columns) {
                let near = &sums[y * stride + x..][..stride + 2];
                let a = f32x8::load_array_ref(simd, &near[0]);
                let c = f32x8::load_array_ref(simd, &near[stride]);
                let upper = a + (f32x8::load_array_ref(simd, &near[1]) - a) * across;
                let lower = c + (f32x8::load_array_ref(simd, &near[stride + 1]) - c) * across;
                *corner = upper + (lower - upper) * down;
            }
        }
        let mut total = zero;
        for y in 0..CELLS {
            let (top, bottom) = (corners[y], corners[y + 1]);
            for x in 0..CELLS {
                let sum = ((bottom[x + 1] - bottom[x]) - (top[x + 1] - top[x])).max(0.0);
                total += sum;
                cells.push(sum);
            }
        }
        totals.push(total.as_slice().iter().sum::<f32>());
    }
    let floor = DAMPING * totals.iter().sum::<f32>() / totals.len() as f32 + 1.0;
    let mut numbers = vec![[0; DIRECTIONS]; cells.len()];
    for (index, (numbers, &sum)) in numbers.iter_mut().zip(&cells).enumerate() {
        let share = sum * (1.0 / (totals[index / (CELLS * CELLS)] + floor));
        let rounded: i32x8<S> = (share.sqrt() * 255.0 + 0.5).to_int();
        *numbers = rounded.to_array().map(|number| number as i16);
    }
    numbers.into_flattened()
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::{seeded, simd::supported_levels};

    #[test]
    fn every_level_matches_plain_sums_over_the_cells() {
        const SIDE: usize = 21;
        let mut rng = seeded::rng(1, 0);
        let crop: Vec<f32> = (0..SIDE * SIDE).map(|_| rng.random_range(0.0..255.0)).collect();
        for (point, cell) in [(Point::new(10.3, 9.6), 3.4), (Point::new(1.0, 19.2), 5.0)] {
            let mut plain = [0.0; PER_POINT];
            for (bin, sum) in plain.iter_mut().enumerate() {
                let inside = |pixel: usize, middle: f32, index: usize| {
                    let start = middle + (index as f32 - 1.5) * cell - pixel as f32;
                    ((start + cell).min(0.5) - start.max(-0.5)).max(0.0)
                };
                for (x, y) in (1..SIDE - 1).flat_map(|y| (1..SIDE - 1).map(move |x| (x, y))) {
                    let at = y * SIDE + x;
                    let (dx, dy) = (crop[at + 1] - crop[at - 1], crop[at + SIDE] - crop[at - SIDE]);
                    let off = dy.atan2(dx) - (45.0 * (bin % 8) as f32).to_radians();
                    let area = inside(x, point.x, bin / 8 % 3) * inside(y, point.y, bin / 24);
                    *sum += area * dx.hypot(dy) * (off.cos() - off.sin().abs()).max(0.0);
                }
            }
            let total = plain.iter().sum::<f32>() * (1.0 + DAMPING) + 1.0;
            let first = describe(Level::baseline(), &crop, &[point], cell);
            assert_eq!(first.len(), PER_POINT);
            for (&got, sum) in first.iter().zip(plain) {
                assert!((f32::from(got) - 255.0 * (sum / total).sqrt()).abs() < 0.7);
            }
            for level in supported_levels() {
                assert_eq!(describe(level, &crop, &[point], cell), first, "{level:?}");
            }
        }
    }
}
