//! What a descriptor learned, drawn on the mean face.

use std::fmt::{self, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use image::GrayImage;
use image::codecs::png::PngEncoder;

use crate::descriptor::{Cell, Coder, Descriptor, grid};

/// The tests on the first three levels of a tree.
const TREE_TOP: usize = 7;

/// Two figures for each band: the offsets, and the weights.
pub(super) fn figures(
    out: &mut impl Write,
    descriptor: &Descriptor,
    face: &GrayImage,
) -> fmt::Result {
    let (recipe, mut png) = (&descriptor.recipe, Vec::new());
    face.write_with_encoder(PngEncoder::new(&mut png))
        .expect("a small picture encodes into memory");
    let (side, png) = (face.width(), STANDARD.encode(png));
    let mut figure = |caption: &str, shapes: String| {
        write!(
            out,
            "<figure class=\"face\"><svg viewBox=\"0 0 {side} {side}\"><image width=\"{side}\" \
             height=\"{side}\" href=\"data:image/png;base64,{png}\"/>{shapes}</svg>\
             <figcaption>{caption}</figcaption></figure>"
        )
    };
    let (offsets, shown, caption) = match &descriptor.coder {
        Coder::Patterns(patterns) => (&patterns.cells, usize::MAX, "Offsets of each cell"),
        Coder::Trees(trees) => (&trees.cells, TREE_TOP, "First three levels of each cell's tree"),
    };
    let heaviest = descriptor.weights.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    let cells = Vec::from_iter(grid::cells(side, recipe.grid));
    for band in 0..recipe.bands() {
        let numbered = || (band * cells.len()..).zip(&cells);
        let of_band =
            if recipe.bands() > 1 { format!(", band {}", band + 1) } else { String::new() };
        let stars = numbered().map(|(index, &cell)| {
            star(cell, &offsets[index][..shown.min(offsets[index].len())], recipe.radius)
        });
        figure(&format!("{caption}{of_band}"), stars.collect())?;
        if recipe.weighted {
            let discs =
                numbered().map(|(index, &cell)| disc(cell, descriptor.weights[index], heaviest));
            figure(&format!("Cell weights{of_band}: larger is heavier"), discs.collect())?;
        }
    }
    Ok(())
}

fn centre(cell: Cell) -> [f32; 2] {
    [cell.x as f32 + cell.width as f32 / 2.0, cell.y as f32 + cell.height as f32 / 2.0]
}

/// Rays from the middle of the cell, scaled so that the radius just fits in it.
fn star(cell: Cell, offsets: &[[i8; 2]], radius: u32) -> String {
    let ([x, y], scale) = (centre(cell), 0.44 * cell.width as f32 / radius as f32);
    let ray = |offset: &[i8; 2]| {
        let [dx, dy] = offset.map(|shift| f32::from(shift) * scale);
        format!("M{x} {y}l{dx:.1} {dy:.1}")
    };
    format!("<path d=\"{}\"/>", String::from_iter(offsets.iter().map(ray)))
}

/// A disc whose area is the weight.
fn disc(cell: Cell, weight: f32, heaviest: f32) -> String {
    let ([x, y], radius) = (centre(cell), 0.48 * cell.width as f32 * (weight / heaviest).sqrt());
    format!("<circle cx=\"{x}\" cy=\"{y}\" r=\"{radius:.2}\"><title>{weight:.3}</title></circle>")
}
