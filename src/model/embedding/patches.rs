//! A crop as *patches*: for each filter or descriptor and each region, the square roots of its
//! histograms.
//!
//! A region is 16 pixels square. Only the left three columns of regions and the middle one are kept,
//! once of the crop and once of its mirror image, so that both sides of a face are described alike.

use image::GrayImage;
use image::imageops::flip_horizontal;

use crate::descriptor::steered::{Filter, log_tones};
use crate::descriptor::{Descriptor, grid};
use crate::simd::steered::{CHANNELS, GRID};
use crate::simd::whole;

const ROWS: usize = 7;
const COLUMNS: usize = 4;
pub const REGIONS: usize = ROWS * COLUMNS;
/// A filter's cells along each side of a region.
const FILTER_SPAN: usize = GRID / ROWS;
pub const FILTER_LEN: usize = FILTER_SPAN * FILTER_SPAN * CHANNELS;
/// The same for a descriptor.
const DESCRIPTOR_SPAN: usize = 2;
pub const DESCRIPTOR_GRID: u32 = (DESCRIPTOR_SPAN * ROWS) as u32;
pub const DESCRIPTOR_CELLS: usize = DESCRIPTOR_SPAN * DESCRIPTOR_SPAN;
/// What a root of 1 is as a whole number.
const UNIT: f32 = 256.0;

/// Patches end to end, region by region: those of the crop, and those of its mirror image.
pub type Sides = [Vec<i16>; 2];

/// For each filter, and then each descriptor.
pub fn patches(filters: &[Filter], descriptors: &[Descriptor], crop: &GrayImage) -> Vec<Sides> {
    let (tones, mirrored) = (log_tones(crop), flip_horizontal(crop));
    let coded = |descriptor| [crop, &mirrored].map(|crop| of_descriptor(descriptor, crop));
    let filtered = filters.iter().map(|filter| of_filter(filter, &tones));
    filtered.chain(descriptors.iter().map(coded)).collect()
}

fn of_filter(filter: &Filter, tones: &[f32]) -> Sides {
    let pooled = filter.pool(tones);
    let roots = Vec::from_iter(pooled.as_flattened().as_flattened().iter().map(|&sum| root(sum)));
    let runs = roots.as_chunks::<FILTER_SPAN>().0;
    let run = |y, channel, column| runs[(y * CHANNELS + channel) * (GRID / FILTER_SPAN) + column];
    let [mut left, mut right] = [(); 2].map(|()| Vec::with_capacity(REGIONS * FILTER_LEN));
    for region in 0..REGIONS {
        let (top, column) = (region / COLUMNS * FILTER_SPAN, region % COLUMNS);
        for y in top..top + FILTER_SPAN {
            for (channel, twin) in filter.mirrored_channels().into_iter().enumerate() {
                let mut opposite = run(y, twin, GRID / FILTER_SPAN - 1 - column);
                opposite.reverse();
                left.extend(run(y, channel, column));
                right.extend(opposite);
            }
        }
    }
    [left, right]
}

fn of_descriptor(descriptor: &Descriptor, crop: &GrayImage) -> Vec<i16> {
    let (plane, bins) = (descriptor.recipe.plane(crop), descriptor.recipe.code.bins() as usize);
    let (mut codes, mut counts) = (Vec::new(), vec![0u8; REGIONS * DESCRIPTOR_CELLS * bins]);
    for (index, cell) in grid::cells(crop.width(), DESCRIPTOR_GRID).enumerate() {
        let (x, y) = (cell.x / cell.width, cell.y / cell.height);
        if x < COLUMNS * DESCRIPTOR_SPAN {
            let region = y / DESCRIPTOR_SPAN * COLUMNS + x / DESCRIPTOR_SPAN;
            let within = y % DESCRIPTOR_SPAN * DESCRIPTOR_SPAN + x % DESCRIPTOR_SPAN;
            let counts = &mut counts[(region * DESCRIPTOR_CELLS + within) * bins..][..bins];
            descriptor.coder.codes(&plane, index, cell, &mut codes);
            codes.iter().for_each(|&code| counts[usize::from(code)] += 1);
        }
    }
    counts.into_iter().map(|count| root(count.into())).collect()
}

fn root(count: f32) -> i16 {
    whole(UNIT * count.sqrt())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::descriptor::steered::Finds;

    #[test]
    fn a_mirror_swaps_the_sides() {
        let crop =
            GrayImage::from_fn(112, 112, |x, y| [(x * x / 7 + x * y / 5 + 3 * y) as u8].into());
        for finds in [Finds::Edges, Finds::Ridges] {
            let filters = [Filter { finds, sigma: 1.0, softness: 2.0 }];
            let [left, right] = patches(&filters, &[], &crop).remove(0);
            let [swapped, _] = patches(&filters, &[], &flip_horizontal(&crop)).remove(0);
            assert!(right.iter().zip(&swapped).all(|(a, b)| a.abs_diff(*b) <= 2), "{finds:?}");
            assert!(left.iter().zip(&swapped).any(|(a, b)| a.abs_diff(*b) > 100));
        }
    }
}
