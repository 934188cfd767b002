//! Masks, dark glasses and other things in front of a face.

use rand::RngExt;

use super::MIDDLE;
use crate::geometry::Point;
use crate::seeded::Rng;

/// The side of the tile that a pattern repeats.
const TILE: usize = 8;

pub struct Cover {
    outline: Outline,
    tone: f32,
    /// 1 hides the face wholly.
    opacity: f32,
    /// What is added to the tone; all zeros on plain cloth.
    pattern: [[f32; TILE]; TILE],
    /// The side of the pattern's squares, in pixels of the frame.
    grain: f32,
}

enum Outline {
    /// Its upper edge is at `top` on the nose, and `sag` lower on the cheeks.
    Mask {
        top: f32,
        sag: f32,
        body: Oval,
    },
    /// Two lenses, and a bar this thick either side of its middle.
    Glasses {
        lens: Oval,
        bar: f32,
    },
    Thing(Oval),
}

struct Oval {
    centre: Point,
    reach: Point,
    /// From 0 for an ellipse to 1 for a rectangle.
    squareness: f32,
}

impl Oval {
    /// Roughly how many pixels inside the outline `at` lies.
    fn depth(&self, at: Point) -> f32 {
        let off = at - self.centre;
        let off = Point::new(off.x.abs() / self.reach.x, off.y.abs() / self.reach.y);
        let (round, square) = (off.length(), off.x.max(off.y));
        (1.0 - round - self.squareness * (square - round)) * self.reach.x.min(self.reach.y)
    }
}

impl Cover {
    pub fn draw(rng: &mut Rng) -> Self {
        let mut within = |low: f32, high: f32| rng.random_range(low..high);
        let mut oval = |[x, y, wide, high]: [(f32, f32); 4]| Oval {
            centre: Point::new(within(x.0, x.1), within(y.0, y.1)),
            reach: Point::new(within(wide.0, wide.1), within(high.0, high.1)),
            squareness: within(-0.5, 1.5).clamp(0.0, 1.0),
        };
        let body = oval([(-1.0, 1.0), (78.0, 92.0), (34.0, 62.0), (32.0, 50.0)]);
        let lens = oval([(20.0, 23.0), (44.0, 49.0), (14.0, 27.0), (8.0, 18.0)]);
        let thing = oval([(-50.0, 50.0), (0.0, 112.0), (15.0, 60.0), (15.0, 40.0)]);
        let (outline, brightest) = match within(0.0, 1.0) {
            ..0.45 => {
                let (top, sag) = (within(52.0, 78.0), within(-6.0, 18.0).max(0.0));
                (Outline::Mask { top, sag, body }, 255.0)
            }
            ..0.85 => (Outline::Glasses { lens, bar: within(-1.0, 3.0) }, 60.0),
            _ => (Outline::Thing(thing), 255.0),
        };
        let contrast = within(-80.0, 45.0).max(0.0);
        let mut pattern = [[0.0; TILE]; TILE].map(|row| row.map(|_| contrast * within(-1.0, 1.0)));
        if within(0.0, 1.0) < 0.5 {
            pattern = pattern.map(|row| [row[0]; TILE]);
        }
        Self {
            outline,
            tone: within(0.0, brightest),
            opacity: within(0.75, 2.0).min(1.0),
            pattern,
            grain: within(1.0, 6.0),
        }
    }

    /// What becomes of `tone` at a place in the frame.
    pub fn paint(&self, place: Point, tone: f32) -> f32 {
        let at = Point::new(place.x - MIDDLE, place.y);
        let depth = match &self.outline {
            Outline::Mask { top, sag, body } => {
                body.depth(at).min(at.y - top - sag * at.x.abs() / 50.0)
            }
            Outline::Glasses { lens, bar } => {
                let bar = bar - (at.y - 43.0).abs().max(at.x.abs() - 52.0);
                lens.depth(Point::new(at.x.abs(), at.y)).max(bar)
            }
            Outline::Thing(oval) => oval.depth(at),
        };
        let [column, row] = [place.x, place.y].map(|along| (along / self.grain) as usize % TILE);
        let hidden = self.opacity * (depth + 0.5).clamp(0.0, 1.0);
        tone + hidden * (self.tone + self.pattern[row][column] - tone)
    }
}
