//! The thesis's pipeline, with the eyes given.

use lineament::eval::report::DatasetReport;
use lineament::eval::{Contender, Evaluation};
use lineament::model::Method;
use lineament::progress::Progress;

use crate::data;

/// Trains on LFW's `train` rows.
fn measure(methods: &[&str], manifests: &[&str]) -> Vec<DatasetReport> {
    let recipe = |method: &str| method.parse::<Method>().unwrap().recipe().unwrap();
    let contenders =
        methods.iter().map(|&one| (one.into(), Contender::Recipe(recipe(one)))).collect();
    let evaluation =
        Evaluation { contenders, train: Some(data("lfw.csv")), ..Evaluation::default() };
    let manifests = Vec::from_iter(manifests.iter().map(|name| data(name)));
    let report = evaluation.run(&manifests, &Progress::default()).unwrap();
    println!("{report}");
    report.datasets
}

#[test]
fn dlbp_reaches_its_floors_learning_beats_chance_and_deep_trees_stay_small() {
    let methods = ["rlbp", "dlbp", "dtlbp:max_faces=762"];
    let datasets = measure(&methods, &["lfw.csv", "yaleb.csv", "orl.csv"]);
    for (dataset, floor) in datasets.iter().zip([0.69, 0.96, 0.99]) {
        assert!(dataset.methods[1].all.rank_1.value >= floor, "{}", dataset.name);
    }
    let on_lfw = &datasets[0].methods;
    for learned in &on_lfw[1..] {
        assert!(learned.all.lead.as_ref().unwrap().rank_1.low > 0.0, "{}", learned.label);
    }
    assert!(1_196 * on_lfw[2].cost.bytes_per_face < 50_000_000);
}

#[test]
fn tan_triggs_decides_under_harsh_light() {
    let lbp = ["lbp:weights=false,tan_triggs=false", "lbp:weights=false"];
    let methods = &measure(&lbp, &["yaleb.csv"])[0].methods;
    assert!(methods[1].all.lead.as_ref().unwrap().rank_1.low > 0.1);
}
