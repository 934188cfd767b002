//! The MDKFDA paper's protocol: 5 photos a person to train, the mean of 10 trials, no choice of dimension.

use lineament::eval::{Contender, Draws, Evaluation};
use lineament::model::{Method, builtin};
use lineament::progress::Progress;

use crate::data;

/// `floors` are the least rank-1 rates on ORL, Yale and PIE.
fn assert_reaches(method: &str, floors: [f64; 3]) {
    let recipe = method.parse::<Method>().unwrap().recipe().unwrap();
    let evaluation = Evaluation {
        contenders: vec![(method.into(), Contender::Recipe(recipe))],
        train: None,
        descriptors: Some(builtin::load("dlbp").unwrap().model),
        draws: Some(Draws::PAPER),
        face: None,
        seed: 0,
    };
    let sets = ["orl.csv", "yale.csv", "pie.csv"];
    let report = evaluation.run(&sets.map(data), &Progress::default()).unwrap();
    for (index, (set, floor)) in sets.into_iter().zip(floors).enumerate() {
        let rate = report.datasets[index].methods[0].all.rank_1.value;
        println!("{method} on {set}: rank-1 {:.1}%", 100.0 * rate);
        assert!(rate >= floor, "{method} on {set}: {rate} is below {floor}");
    }
}

#[test]
fn mdkfda_on_pixels() {
    assert_reaches("mdkfda", [0.98, 0.96, 0.99]);
}

#[test]
fn mdkfda_on_dlbp_histograms() {
    assert_reaches("mdkfda:input=dlbp,alignment=warp", [0.99; 3]);
}
