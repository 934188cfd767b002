//! Draws an answer's boxes, landmarks and names on its photo.

use std::path::Path;

use ab_glyph::{Font, FontRef, ScaleFont, point};
use image::{Pixel, Rgb, RgbImage};
use serde_json::Value;

use super::{items, text};
use crate::Error;
use crate::cli::Outcome;
use crate::geometry::{FaceBox, Point};
use crate::vision::decode;

const NAMED: Rgb<u8> = Rgb([0, 135, 90]);
const UNNAMED: Rgb<u8> = Rgb([190, 85, 0]);
const LANDMARK: Rgb<u8> = Rgb([80, 220, 255]);

/// The face's name, or why it has none.
pub fn label(face: &Value) -> String {
    face["person"].as_str().map_or_else(
        || format!("unknown ({})", text(&face["reason"]).replace('_', " ")),
        str::to_owned,
    )
}

pub fn save(photo: &Path, faces: &[Value], out: &Path) -> Outcome {
    if out.canonicalize().is_ok_and(|out| photo.canonicalize().is_ok_and(|photo| photo == out)) {
        return Err("--draw would overwrite the photo; give another file".into());
    }
    let mut canvas = decode::colour(&std::fs::read(photo).map_err(Error::io(photo))?)?;
    for face in faces {
        let FaceBox { x, y, width, height } = serde_json::from_value(face["box"].clone())?;
        let [x, y, width, height] = [x, y, width, height].map(|value| value as f32);
        let (pen, colour) = (
            (width / 60.0).round().max(1.0),
            if face["person"].is_null() { UNNAMED } else { NAMED },
        );
        for edge in [
            [x, y, width, pen],
            [x, y + height - pen, width, pen],
            [x, y, pen, height],
            [x + width - pen, y, pen, height],
        ] {
            fill(&mut canvas, edge, colour);
        }
        for landmark in items(&face["landmarks"]) {
            let Point { x, y } = serde_json::from_value(landmark.clone())?;
            fill(&mut canvas, [x + 0.5 - pen / 2.0, y + 0.5 - pen / 2.0, pen, pen], LANDMARK);
        }
        write(&mut canvas, &label(face), Point::new(x, y), (width / 7.0).max(12.0), colour)?;
    }
    Ok(canvas.save(out).map_err(|cause| format!("{}: {cause}", out.display()))?)
}

fn fill(canvas: &mut RgbImage, [left, top, width, height]: [f32; 4], colour: Rgb<u8>) {
    let span = |start: f32, len: f32, limit: u32| {
        start.round() as u32..((start + len).round() as u32).min(limit)
    };
    for y in span(top, height, canvas.height()) {
        span(left, width, canvas.width()).for_each(|x| canvas[(x, y)] = colour);
    }
}

/// White text on a strip above `corner`, moved as far as it takes to stay in the picture.
fn write(canvas: &mut RgbImage, label: &str, corner: Point, size: f32, strip: Rgb<u8>) -> Outcome {
    let font = FontRef::try_from_slice(dejavu::sans::regular())?.into_scaled(size);
    let width = label.chars().map(|c| font.h_advance(font.glyph_id(c))).sum::<f32>() + size / 2.0;
    let (left, top) =
        (corner.x.min(canvas.width() as f32 - width).max(0.0), (corner.y - size * 1.2).max(0.0));
    fill(canvas, [left, top, width, size * 1.2], strip);
    let mut pen = point(left + size / 4.0, top + size * 0.1 + font.ascent());
    for id in label.chars().map(|c| font.glyph_id(c)) {
        if let Some(glyph) = font.font.outline_glyph(id.with_scale_and_position(size, pen)) {
            let origin = glyph.px_bounds().min;
            glyph.draw(|x, y, cover| {
                if let Some(pixel) =
                    canvas.get_pixel_mut_checked(origin.x as u32 + x, origin.y as u32 + y)
                {
                    pixel.apply(|value| (f32::from(value) + f32::from(255 - value) * cover) as u8);
                }
            });
        }
        pen.x += font.h_advance(id);
    }
    Ok(())
}
