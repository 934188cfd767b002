//! The thesis's pipeline, with the eyes given.

use lineament::eval::report::DatasetReport;
use lineament::eval::{Contender, Evaluation};
use lineament::model::{Method, builtin};
use lineament::progress::Progress;

use crate::data;

fn measure(contenders: Vec<(String, Contender)>, manifests: &[&str]) -> Vec<DatasetReport> {
    let evaluation =
        Evaluation { contenders, train: Some(data("lfw.csv")), ..Evaluation::default() };
    let manifests = Vec::from_iter(manifests.iter().map(|name| data(name)));
    let report = evaluation.run(&manifests, &Progress::default()).unwrap();
    println!("{report}");
    report.datasets
}

fn trained_here(methods: &[&str]) -> Vec<(String, Contender)> {
    let recipe = |method: &str| method.parse::<Method>().unwrap().recipe().unwrap();
    methods.iter().map(|method| (method.to_string(), Contender::Recipe(recipe(method)))).collect()
}

fn built_in() -> (String, Contender) {
    ("dlbp".into(), Contender::Trained(builtin::load("dlbp").unwrap()))
}

#[test]
fn the_built_in_dlbp_reaches_its_floors() {
    let datasets = measure(vec![built_in()], &["lfw.csv", "yaleb.csv", "orl.csv"]);
    for (dataset, floor) in datasets.iter().zip([0.69, 0.96, 0.99]) {
        assert!(dataset.methods[0].all.rank_1.value >= floor, "{}", dataset.name);
    }
}

#[test]
fn learned_codes_beat_random_ones_and_deep_trees_stay_small() {
    let mut contenders = trained_here(&["rlbp:max_faces=762", "dtlbp:max_faces=762"]);
    contenders.push(built_in());
    let methods = &measure(contenders, &["lfw.csv"])[0].methods;
    for learned in &methods[1..] {
        assert!(learned.all.lead.as_ref().unwrap().rank_1.low > 0.0, "{}", learned.label);
    }
    assert!(1_196 * methods[1].cost.bytes_per_face < 50_000_000);
}

#[test]
fn tan_triggs_decides_under_harsh_light() {
    let contenders = trained_here(&["lbp:weights=false,tan_triggs=false", "lbp:weights=false"]);
    let methods = &measure(contenders, &["yaleb.csv"])[0].methods;
    assert!(methods[1].all.lead.as_ref().unwrap().rank_1.low > 0.1);
}
