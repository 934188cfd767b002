use rand::RngExt;

use super::*;
use crate::progress::Progress;
use crate::sections::Sections;
use crate::{Error, Result, seeded};

type Inputs = Vec<Vec<f32>>;

const LEAST_RIDGE: f32 = 0.000_1;

fn fitted(recipe: &SubspaceRecipe, faces: &[Inputs], people: &[u32]) -> Result<Subspace> {
    let lens: Vec<usize> = faces[0].iter().map(Vec::len).collect();
    fit(recipe, &lens, people, &|face| Ok(faces[face].clone()), 0, &Progress::default())
}

fn single(kernel: KernelKind, criterion: Criterion) -> SubspaceRecipe {
    SubspaceRecipe {
        kernels: vec![BaseKernel { kernel, input: 0 }],
        learn_weights: false,
        factor: None,
        criterion,
        cosine: false,
        ..SubspaceRecipe::mdkfda()
    }
}

/// `each` faces of each of `people`, dealt in turn. `face` is given the person and a source of noise.
fn drawn(
    people: u32,
    each: u32,
    seed: u64,
    face: impl Fn(u32, &mut dyn FnMut() -> f32) -> Inputs,
) -> (Vec<Inputs>, Vec<u32>) {
    let mut rng = seeded::rng(seed, 0);
    let people: Vec<u32> = (0..people * each).map(|index| index % people).collect();
    let mut noise = || rng.random_range(-1.0..1.0);
    (people.iter().map(|&person| face(person, &mut noise)).collect(), people)
}

fn cluster(person: u32, noise: &mut dyn FnMut() -> f32) -> Inputs {
    let mut rng = seeded::rng(99, person.into());
    vec![(0..24).map(|_| rng.random_range(0.0..2.0) + 0.4 * noise()).collect()]
}

/// The share of `probes` whose nearest face in `gallery` shows the same person.
fn rank_1(
    subspace: &Subspace,
    gallery: &(Vec<Inputs>, Vec<u32>),
    probes: &(Vec<Inputs>, Vec<u32>),
) -> f32 {
    let enrolled: Vec<_> = gallery.0.iter().map(|face| subspace.project(face.clone())).collect();
    let right = probes.0.iter().zip(&probes.1).filter(|&(face, &person)| {
        let probe = subspace.project(face.clone());
        let apart =
            |at: &usize| enrolled[*at].iter().zip(&probe).map(|(a, b)| (a - b).powi(2)).sum();
        let nearest = (0..enrolled.len()).min_by(|a, b| f32::total_cmp(&apart(a), &apart(b)));
        gallery.1[nearest.unwrap()] == person
    });
    right.count() as f32 / probes.1.len() as f32
}

/// The faces and the expected values are those of `tests/oracles/subspace.py`.
#[test]
fn pca_kpca_lda_and_lpp_agree_with_scikit_learn_and_scipy_up_to_sign() {
    let faces: [[i8; 4]; 12] = [
        [9, 2, 1, -4],
        [7, 4, -2, 1],
        [8, -1, 3, 2],
        [6, 3, 4, -1],
        [1, 8, 2, 3],
        [-2, 7, 5, -1],
        [3, 9, -3, 2],
        [2, -1, 8, 5],
        [-3, 2, 7, 1],
        [1, 4, 6, -5],
        [5, 5, 1, 2],
        [-1, 3, 9, -2],
    ];
    let faces = faces.map(|face| vec![face.map(f32::from).to_vec()]);
    let (linear, gaussian) = (KernelKind::Linear, KernelKind::Gaussian { width: 1.0 });
    let fisher = Criterion::Fisher { ridge: LEAST_RIDGE };
    let locality = Criterion::Locality { neighbours: 3, ridge: LEAST_RIDGE };
    for (kernel, components, criterion, want) in [
        (linear, None, Criterion::Variance, [[0.5364, 0.3231], [-1.0052, -0.3399]]),
        (gaussian, None, Criterion::Variance, [[-0.5522, 0.4394], [0.9965, -0.4053]]),
        (linear, None, fisher, [[0.11, -0.9098], [-0.3488, 0.729]]),
        (KernelKind::POLYNOMIAL, Some(5), fisher, [[-0.613, -0.5067], [1.1571, 0.4327]]),
        (linear, None, locality, [[0.3598, -0.7203], [-0.5496, 0.8905]]),
    ] {
        let recipe = SubspaceRecipe { components, dimension: 2, ..single(kernel, criterion) };
        let subspace = fitted(&recipe, &faces, &[0, 0, 0, 0, 1, 1, 1, 2, 2, 2]).unwrap();
        let got = [10, 11].map(|probe| subspace.project(faces[probe].clone()));
        for axis in 0..2 {
            let sign = (got[1][axis] * want[1][axis]).signum();
            let near = (0..2).all(|at| (sign * got[at][axis] - want[at][axis]).abs() < 2e-3);
            assert!(near, "{kernel:?}, {criterion:?}: {got:?} against {want:?}");
        }
    }
}

#[test]
fn a_case_that_needs_two_kernels_gets_two_and_little_of_a_useless_third() {
    // The first input knows the person's number modulo 3, the second its quotient, the third nothing.
    let face = |person: u32, noise: &mut dyn FnMut() -> f32| {
        let mut input = |hot| (0..30).map(|at| f32::from(at == hot) + 0.1 * noise()).collect();
        vec![input(person % 3), input(person / 3), input(u32::MAX)]
    };
    let (gallery, probes) = (drawn(9, 8, 1, face), drawn(9, 8, 2, face));
    let kernels = (0..3).map(|input| BaseKernel { kernel: KernelKind::Linear, input }).collect();
    let recipe = SubspaceRecipe { kernels, factor: None, ..SubspaceRecipe::mdkfda() };
    let subspace = fitted(&recipe, &gallery.0, &gallery.1).unwrap();
    let Findings { kernels, margin, .. } = subspace.findings();
    assert!(kernels[0].weight > 0.4 && kernels[1].weight > 0.4, "{kernels:?}");
    assert!(kernels[2].weight < 0.1, "{kernels:?}");
    assert!(margin.unwrap().after > 1.15 * margin.unwrap().before, "{margin:?}");
    assert_eq!(rank_1(&subspace, &gallery, &probes), 1.0);

    let first = |(faces, people): &(Vec<Inputs>, Vec<u32>)| {
        (Vec::from_iter(faces.iter().map(|face| face[..1].to_vec())), people.clone())
    };
    let (gallery, probes) = (first(&gallery), first(&probes));
    let alone = fitted(&SubspaceRecipe::mdkfda(), &gallery.0, &gallery.1).unwrap();
    assert!(rank_1(&alone, &gallery, &probes) < 0.6);
}

#[test]
fn the_factor_raises_the_fisher_scalar_where_one_person_is_scattered() {
    let face = |person: u32, noise: &mut dyn FnMut() -> f32| {
        let spread = if person == 0 { 0.8 } else { 0.1 };
        vec![(0..12).map(|at| f32::from(at == person) + spread * noise()).collect()]
    };
    let (faces, people) = drawn(3, 20, 3, face);
    let recipe = SubspaceRecipe {
        factor: Some(FactorRecipe { rate: 5.0, ..FactorRecipe::DEFAULT }),
        ..single(KernelKind::Linear, Criterion::Variance)
    };
    let subspace = fitted(&recipe, &faces, &people).unwrap();
    let Change { before, after } = subspace.findings().fisher_scalar.unwrap();
    assert!(after > 1.5 * before, "{before} to {after}");

    // With every principal component kept, the projected faces have the scalar that was reported.
    let projected: Vec<_> = faces.iter().map(|face| subspace.project(face.clone())).collect();
    let mean = |person, axis: usize| {
        projected.iter().skip(person).step_by(3).map(|face| face[axis]).sum::<f32>() / 20.0
    };
    let axes = || 0..subspace.dimension();
    let between: f32 = (0..3).flat_map(|p| axes().map(move |a| mean(p, a).powi(2) / 3.0)).sum();
    assert!((between / (1.0 - between) / after - 1.0).abs() < 1e-3);
}

#[test]
fn both_fisher_solvers_find_the_same_directions() {
    let (faces, people) = drawn(7, 5, 10, cluster);
    // People of unequal size, in 33 faces. Centred, those have 32 components for the ridge to average.
    let fit = |components, ridge| {
        let criterion = Criterion::Fisher { ridge };
        let recipe =
            SubspaceRecipe { components, criterion, cosine: false, ..SubspaceRecipe::mdkfda() };
        fitted(&recipe, &faces, &people[..33]).unwrap().project(faces[34].clone())
    };
    let (dual, primal) = (fit(None, 0.33), fit(Some(32), 0.32));
    assert_eq!((dual.len(), primal.len()), (6, 6));
    let agree = dual.iter().zip(&primal).all(|(a, b)| (a.abs() - b.abs()).abs() < 1e-4);
    assert!(agree, "{dual:?} against {primal:?}");
}

#[test]
fn a_basis_that_spans_the_faces_gives_the_exact_answer() {
    let (faces, people) = drawn(10, 110, 4, cluster);
    let recipe = |basis| SubspaceRecipe {
        basis,
        dimension: 3,
        ..single(KernelKind::Linear, Criterion::Variance)
    };
    let [small, large] = [40, 300].map(|basis| fitted(&recipe(basis), &faces, &people).unwrap());
    assert_eq!((small.findings().basis, small.findings().faces), (40, 1_100));
    for (a, b) in small.project(faces[7].clone()).iter().zip(large.project(faces[7].clone())) {
        assert!((a.abs() - b.abs()).abs() < 1e-4, "{a} against {b}");
    }
}

#[test]
fn a_nystrom_fit_has_a_share_of_everyone_on_any_number_of_threads() {
    // Each person has an axis that nobody else touches, so a basis without them could not see them.
    let face = |person: u32, noise: &mut dyn FnMut() -> f32| {
        vec![
            (0..300)
                .map(|at| f32::from(at == person) * (1.0 + 0.3 * noise()) + 0.01 * noise())
                .collect(),
        ]
    };
    let (gallery, probes) = (drawn(100, 11, 5, face), drawn(100, 1, 6, face));
    let recipe = SubspaceRecipe { basis: 200, ..SubspaceRecipe::mdkfda() };
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| fitted(&recipe, &gallery.0, &gallery.1).unwrap())
    };
    let subspace = on(1);
    assert!(subspace == on(3));
    assert!(rank_1(&subspace, &gallery, &probes) == 1.0);
}

#[test]
fn repeated_faces_add_no_direction_made_of_rounding() {
    let (faces, _) = drawn(3, 1, 7, cluster);
    let faces: Vec<Inputs> = faces.into_iter().cycle().take(12).collect();
    // Six names share the three faces.
    let people: Vec<u32> = (0..12).map(|face| face % 6).collect();
    for recipe in [SubspaceRecipe::mdkfda(), single(KernelKind::GAUSSIAN, Criterion::Variance)] {
        assert_eq!(fitted(&recipe, &faces, &people).unwrap().dimension(), 2);
    }
}

#[test]
fn bad_vectors_and_cancellation_end_the_fit() {
    let (mut faces, people) = drawn(3, 3, 8, cluster);
    let (recipe, progress) = (SubspaceRecipe::mdkfda(), Progress::default());
    progress.cancel();
    let cancelled = fit(&recipe, &[24], &people, &|face| Ok(faces[face].clone()), 0, &progress);
    assert!(matches!(cancelled, Err(Error::Cancelled)));
    for bad in [vec![f32::NAN; 24], vec![1.0; 23]] {
        faces[4][0] = bad;
        assert!(fitted(&recipe, &faces, &people).unwrap_err().to_string().contains("face 4"));
    }
}

#[test]
fn a_damaged_subspace_is_refused_or_still_gives_finite_numbers() {
    let (faces, people) = drawn(6, 3, 9, cluster);
    let sound = fitted(&SubspaceRecipe::mdkfda(), &faces, &people).unwrap();
    let reload = |damage: fn(&mut Subspace)| {
        let (mut subspace, mut sections) = (sound.clone(), Sections::default());
        damage(&mut subspace);
        subspace.save("p", &mut sections);
        Subspace::load(&sound.recipe, &[24], "p", &sections)
    };
    assert_eq!(reload(|_| ()).unwrap(), sound);
    let misshapen: [fn(&mut Subspace); 8] = [
        |subspace| subspace.findings.dimension = 0,
        |subspace| subspace.findings.basis = usize::MAX,
        |subspace| subspace.kernel.factor.clear(),
        |subspace| subspace.kernel.factor.resize(20, 0.0),
        |subspace| subspace.kernel.spreads[0] = 0.0,
        |subspace| subspace.kernel.gains.truncate(2),
        |subspace| subspace.map.truncate(7),
        |subspace| subspace.centre[0] = f32::INFINITY,
    ];
    for (index, damage) in misshapen.into_iter().enumerate() {
        assert!(matches!(reload(damage), Err(Error::BadModel(_))), "damage {index}");
    }
    let overflowing: [fn(&mut Subspace); 3] = [
        |subspace| subspace.map.fill(f32::MAX),
        |subspace| subspace.kernel.gains.fill(f32::MAX),
        |subspace| subspace.basis = vec![vec![f32::MAX; 18 * 24]].into(),
    ];
    for damage in overflowing {
        let projected = reload(damage).unwrap().project(faces[0].clone());
        assert!(projected.iter().all(|value| value.is_finite()));
    }
}
