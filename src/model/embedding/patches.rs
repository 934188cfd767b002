//! A crop as *patches*: for each filter or descriptor and each region, the square roots of its
//! histograms, added to those of the mirrored crop.
//!
//! A region is 16 pixels square. The mirror image brings in the right of the face, so only the left
//! three columns of regions and the middle one are kept.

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

/// For each filter and then each descriptor, its patches end to end, region by region.
pub fn patches(filters: &[Filter], descriptors: &[Descriptor], crop: &GrayImage) -> Vec<Vec<i16>> {
    let (tones, mirrored) = (log_tones(crop), flip_horizontal(crop));
    let filtered = filters.iter().map(|filter| of_filter(filter, &tones));
    filtered.chain(descriptors.iter().map(|part| of_descriptor(part, [crop, &mirrored]))).collect()
}

fn of_filter(filter: &Filter, tones: &[f32]) -> Vec<i16> {
    let mut pooled = filter.pool(tones);
    pooled.as_flattened_mut().as_flattened_mut().iter_mut().for_each(|sum| *sum = sum.sqrt());
    let mut patches = vec![[0; FILTER_SPAN]; REGIONS * FILTER_LEN / FILTER_SPAN];
    for (y, cells) in pooled.iter().enumerate() {
        for (channel, twin) in filter.mirrored_channels().into_iter().enumerate() {
            for column in 0..COLUMNS {
                let region = y / FILTER_SPAN * COLUMNS + column;
                let run = (region * FILTER_SPAN + y % FILTER_SPAN) * CHANNELS + channel;
                patches[run] = std::array::from_fn(|step| {
                    let x = column * FILTER_SPAN + step;
                    whole(UNIT * (cells[channel][x] + cells[twin][GRID - 1 - x]))
                });
            }
        }
    }
    patches.into_flattened()
}

fn of_descriptor(descriptor: &Descriptor, crops: [&GrayImage; 2]) -> Vec<i16> {
    let bins = descriptor.recipe.code.bins() as usize;
    let mut patches = vec![0; REGIONS * DESCRIPTOR_CELLS * bins];
    let (mut codes, mut counts) = (Vec::new(), vec![0u8; patches.len()]);
    for crop in crops {
        let plane = descriptor.recipe.plane(crop);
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
        for (sum, count) in patches.iter_mut().zip(&mut counts) {
            *sum += whole(UNIT * f32::from(std::mem::take(count)).sqrt());
        }
    }
    patches
}
