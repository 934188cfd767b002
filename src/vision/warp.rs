//! A thin-plate spline that takes a face's 40 points to their mean places.
//!
//! The targets are fixed, so the spline at any fixed place is a weighted sum of the landmarks. It is
//! evaluated that way on a coarse mesh, and interpolated between the nodes.

use std::sync::LazyLock;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::lu::partial_pivoting::{factor, solve};
use faer::{Mat, Par};
use image::GrayImage;

use super::resample::Sampler;
use crate::geometry::{Landmarks, Point, Similarity};

/// The side of the crop in which [`MEAN_SHAPE`] is given.
const SHAPE_SIDE: f32 = 112.0;
/// The symmetric Procrustes mean of the training faces, with the eyes where `crop_eyes` puts them.
#[rustfmt::skip]
const MEAN_SHAPE: [[f32; 2]; Landmarks::COUNT] = [
    [25.4, 45.5], [43.6, 46.5], [33.2, 42.6], [34.5, 47.8], [67.4, 46.5], [85.6, 45.5], [77.8, 42.6],
    [76.5, 47.8], [16.9, 35.8], [28.0, 30.2], [45.9, 32.0], [65.1, 32.0], [83.0, 30.2], [94.1, 35.8],
    [55.5, 43.3], [55.5, 58.1], [55.5, 73.5], [55.5, 77.5], [43.1, 75.6], [67.9, 75.6], [37.1, 92.0],
    [73.9, 92.0], [55.5, 87.3], [55.5, 102.7], [55.5, 90.9], [55.5, 96.5], [7.3, 58.8], [9.3, 80.3],
    [16.7, 101.3], [28.2, 114.3], [55.5, 126.0], [82.8, 114.3], [94.3, 101.3], [101.7, 80.3],
    [103.7, 58.8], [22.0, 68.0], [89.0, 68.0], [55.5, 9.8], [14.6, 22.0], [96.4, 22.0],
];
/// With the crop's side as the unit. It keeps one stray landmark from tearing the face.
const SMOOTHING: f64 = 0.03;
/// Mesh nodes along each side of the crop, the first and last on its edges.
const NODES: usize = 15;

/// Where the landmarks of an average face lie in an aligned crop `size` pixels square.
pub fn mean_shape(size: u32) -> Landmarks {
    let scaled = |value: f32| (value + 0.5) * size as f32 / SHAPE_SIDE - 0.5;
    Landmarks(MEAN_SHAPE.map(|[x, y]| Point::new(scaled(x), scaled(y))))
}

/// The face at `landmarks`, bent to the mean shape in a crop `size` pixels square.
pub fn warp(picture: &GrayImage, landmarks: &Landmarks, size: u32) -> GrayImage {
    static WEIGHTS: LazyLock<Vec<[f32; NODES * NODES]>> = LazyLock::new(node_weights);
    let (mut xs, mut ys) = ([0.0; NODES * NODES], [0.0; NODES * NODES]);
    for (weights, point) in WEIGHTS.iter().zip(&landmarks.0) {
        for ((x, y), weight) in xs.iter_mut().zip(&mut ys).zip(weights) {
            *x += weight * point.x;
            *y += weight * point.y;
        }
    }
    let between = Vec::from_iter((0..size).map(|pixel| {
        let along = (pixel as f32 + 0.5) / size as f32 * (NODES - 1) as f32;
        (along as usize, along.fract())
    }));
    let (xs, ys) = (spread(&xs, &between), spread(&ys, &between));
    let sampler = Sampler::new(picture, Similarity::fit(&mean_shape(size).0, &landmarks.0).scale());
    GrayImage::from_raw(size, size, sampler.at_each(&xs, &ys)).expect("one value a pixel")
}

/// A value for every pixel from one for every node. `between` has, for each row or column of pixels,
/// the node before it and how far it lies towards the next.
fn spread(nodes: &[f32], between: &[(usize, f32)]) -> Vec<f32> {
    let mix = |a: f32, b: f32, share: f32| a + (b - a) * share;
    let widen = |row: &[f32]| {
        Vec::from_iter(between.iter().map(|&(node, share)| mix(row[node], row[node + 1], share)))
    };
    let rows: Vec<Vec<f32>> = nodes.chunks_exact(NODES).map(widen).collect();
    let mut values = Vec::with_capacity(between.len() * between.len());
    for &(node, share) in between {
        values.extend(rows[node].iter().zip(&rows[node + 1]).map(|(&a, &b)| mix(a, b, share)));
    }
    values
}

/// For each landmark, its weight at every node.
fn node_weights() -> Vec<[f32; NODES * NODES]> {
    const COUNT: usize = Landmarks::COUNT;
    let targets = MEAN_SHAPE.map(|point| point.map(|value| f64::from((value + 0.5) / SHAPE_SIDE)));
    let basis = |term: usize, [x, y]: [f64; 2]| match targets.get(term) {
        Some([u, v]) => {
            let squared = (x - u).powi(2) + (y - v).powi(2);
            0.5 * squared * squared.max(f64::MIN_POSITIVE).ln()
        }
        None => [1.0, x, y][term - COUNT],
    };
    let system = Mat::from_fn(COUNT + 3, COUNT + 3, |row, column| {
        let on_diagonal = if row == column { SMOOTHING } else { 0.0 };
        targets.get(row.min(column)).map_or(0.0, |&at| basis(row.max(column), at) + on_diagonal)
    });
    let at_nodes = Mat::from_fn(COUNT + 3, NODES * NODES, |term, node| {
        basis(term, [node % NODES, node / NODES].map(|step| step as f64 / (NODES - 1) as f64))
    });
    let weights = solved(system, at_nodes);
    (0..COUNT).map(|point| std::array::from_fn(|node| weights[(point, node)] as f32)).collect()
}

/// On this thread alone. faer would otherwise wait for rayon's threads, which may themselves be
/// waiting for these weights.
fn solved(mut system: Mat<f64>, mut sides: Mat<f64>) -> Mat<f64> {
    let size = system.nrows();
    let factoring =
        factor::lu_in_place_scratch::<usize, f64>(size, size, Par::Seq, Default::default());
    let solving = solve::solve_in_place_scratch::<usize, f64>(size, sides.ncols(), Par::Seq);
    let (mut scratch, mut order, mut inverse) =
        (MemBuffer::new(factoring.or(solving)), vec![0usize; size], vec![0; size]);
    let stack = MemStack::new(&mut scratch);
    let (_, rows) = factor::lu_in_place(
        system.as_mut(),
        &mut order,
        &mut inverse,
        Par::Seq,
        stack,
        Default::default(),
    );
    solve::solve_in_place(system.as_ref(), system.as_ref(), rows, sides.as_mut(), Par::Seq, stack);
    sides
}

#[cfg(test)]
mod tests {
    use std::sync::{Arc, RwLock, mpsc};
    use std::time::Duration;

    use image::Luma;

    use super::*;
    use crate::vision::{Alignment, Face, Place};

    #[test]
    fn the_weights_are_found_while_every_rayon_thread_waits() {
        let (gate, (waits, waiting), (found, weights)) =
            (Arc::new(RwLock::new(())), mpsc::channel(), mpsc::channel());
        let (_shut, gate) = (gate.write(), gate.clone());
        rayon::spawn_broadcast(move |_| {
            waits.send(()).unwrap();
            drop(gate.read());
        });
        waiting.iter().take(rayon::current_num_threads()).for_each(drop);
        std::thread::spawn(move || found.send(node_weights().len()));
        assert_eq!(weights.recv_timeout(Duration::from_secs(60)), Ok(Landmarks::COUNT));
    }

    #[test]
    fn a_face_of_the_mean_shape_is_only_turned_and_scaled() {
        let picture = GrayImage::from_fn(200, 200, |x, y| Luma([((x + 2 * y) / 3) as u8]));
        let pose = Similarity { axis: Point::new(1.1, 0.3), shift: Point::new(50.0, 10.0) };
        let landmarks = mean_shape(112).map(|point| pose.apply(point));
        let face = Face { pixels: picture.clone(), place: Place::Eyes(landmarks.eyes()) };
        let (bent, turned) = (warp(&picture, &landmarks, 112), Alignment::Warp.apply(&face, 112));
        assert!(bent.iter().zip(turned.iter()).all(|(a, b)| a.abs_diff(*b) <= 1));
    }

    #[test]
    fn a_nose_turned_aside_comes_back_towards_the_middle() {
        let mut landmarks = mean_shape(112);
        landmarks.0[15..20].iter_mut().for_each(|point| point.x += 8.0);
        let ramp = GrayImage::from_fn(112, 112, |x, _| Luma([x as u8]));
        let crop = warp(&ramp, &landmarks, 112);
        assert!((61..=64).contains(&crop[(55, 74)][0]), "{:?}", crop[(55, 74)]);
        assert!(crop[(25, 45)][0].abs_diff(25) <= 1);
    }
}
