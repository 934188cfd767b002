//! One hard light on a rough relief of a face.

use std::sync::LazyLock;

use rand::RngExt;

use super::{FRAME, MIDDLE};
use crate::geometry::Point;
use crate::seeded::Rng;
use crate::simd::{Level, blur};

const SIDE: usize = FRAME as usize;

/// An egg with a nose, eye sockets and lips: its height at each pixel of the frame.
static RELIEF: LazyLock<Vec<f32>> = LazyLock::new(|| {
    let height = |index: usize| {
        let (x, y) = (((index % SIDE) as f32 - MIDDLE).abs(), (index / SIDE) as f32);
        let bump = |across: f32, down: f32, wide: f32, high: f32| {
            (-((x - across) / wide).powi(2) - ((y - down) / high).powi(2)).exp()
        };
        let egg = (1.15 - (x / 54.0).powi(2) - ((y - 58.0) / 85.0).powi(2)).max(0.01).sqrt();
        let nose = 16.0 * bump(0.0, 71.0, 9.0, 8.0) + 9.0 * bump(0.0, 58.0, 6.0, 14.0);
        48.0 * egg + nose - 8.0 * bump(19.0, 45.0, 14.0, 8.0) + 4.0 * bump(0.0, 94.0, 17.0, 8.0)
    };
    (0..SIDE * SIDE).map(height).collect()
});

/// How much light falls on each pixel of the frame.
pub struct Shading(Vec<f32>);

fn nearest(values: &[f32], x: f32, y: f32) -> f32 {
    let [x, y] = [x, y].map(|along| ((along + 0.5) as usize).min(SIDE - 1));
    values[y * SIDE + x]
}

impl Shading {
    pub fn draw(rng: &mut Rng) -> Self {
        let (aside, up) = (rng.random_range(-1.7..1.7f32), rng.random_range(-0.9..0.9f32));
        let (dx, dy, dz) = (aside.sin() * up.cos(), up.sin(), aside.cos() * up.cos());
        let (ambient, strength) = (rng.random_range(0.02..0.3), rng.random_range(0.8..1.6));
        let relief = &*RELIEF;
        let light = |index: usize| {
            let (x, y) = ((index % SIDE) as f32, (index / SIDE) as f32);
            let height = |right: f32, down: f32| nearest(relief, x + right, y + down);
            let slope = Point::new(
                height(1.0, 0.0) - height(-1.0, 0.0),
                height(0.0, 1.0) - height(0.0, -1.0),
            ) * 0.5;
            let facing = (dz - slope.x * dx - slope.y * dy) / (1.0 + slope.length().powi(2)).sqrt();
            let blocked = |far: f32| height(far * dx, far * dy) - relief[index] - far * dz;
            let shadow = [6.0, 12.0, 20.0].map(blocked).into_iter().fold(0.0, f32::max) / 4.0;
            ambient + strength * facing.max(0.0) * (1.0 - shadow).max(0.0)
        };
        let lit: Vec<f32> = (0..SIDE * SIDE).map(light).collect();
        Self(blur::gaussian(Level::new(), &lit, SIDE, 1.5))
    }

    pub fn at(&self, place: Point) -> f32 {
        nearest(&self.0, place.x, place.y)
    }
}
