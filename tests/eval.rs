//! `lineament eval` as a user runs it, on the sample faces.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use image::{GrayImage, Luma};
use serde_json::Value;
use tempfile::TempDir;

const QUICK_DLBP: &str = "dlbp:restarts=1,iterations=2,tweaks=3";

fn sample(name: &str) -> String {
    format!("{}/samples/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// Manifest rows, each of which starts with the name of a sample.
fn lines(rows: &[&str]) -> String {
    let line = |(file, rest)| format!("\"{}\",{rest}\n", sample(file));
    rows.iter().filter_map(|row| row.split_once(',')).map(line).collect()
}

fn eval(dataset: &Path, arguments: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lineament"));
    command.current_dir(dataset.parent().unwrap()).arg("eval").arg(dataset);
    command.args(arguments.split_whitespace()).output().unwrap()
}

fn report(dataset: &Path, arguments: &str) -> Value {
    let output = eval(dataset, &format!("--json {arguments}"));
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice::<Value>(&output.stdout).unwrap()["datasets"][0].take()
}

/// Two people with two gallery photos and a probe each, a probe that shows no face, one that is
/// labelled wrongly, and a stranger.
fn manifest(folder: &TempDir) -> PathBuf {
    GrayImage::from_pixel(200, 200, Luma([90])).save(folder.path().join("wall.png")).unwrap();
    let rows = [
        "a/1.jpg,<b>Ann,gallery,",
        "a/2.jpg,<b>Ann,gallery,",
        "b/1.jpg,Bo,gallery,",
        "b/2.jpg,Bo,gallery,",
        "a/3.jpg,<b>Ann,probe,easy",
        "b/3.jpg,Bo,probe,easy",
        "b/4.jpg,<b>Ann,probe,<i>hard",
        "c/1.jpg,Cy,stranger,",
    ];
    let rows = lines(&rows);
    let path = folder.path().join("faces.csv");
    std::fs::write(&path, format!("path,person,role,set\n{rows}wall.png,Bo,probe,<i>hard\n"))
        .unwrap();
    path
}

#[test]
fn fixed_roles_count_a_wrong_name_and_a_missing_face_as_misses() {
    let folder = TempDir::new().unwrap();
    let report = report(&manifest(&folder), "--model dlbp --method lbp --html report.html");
    assert_eq!([&report["probes"], &report["strangers"], &report["no_face"]], [4, 1, 1]);
    for method in report["methods"].as_array().unwrap() {
        assert_eq!(method["cmc"], serde_json::json!([0.5, 0.75]));
        assert_eq!(method["sets"][0]["rank_1"]["value"], 1.0);
        assert_eq!(method["sets"][1]["rank_1"]["value"], 0.0);
        assert_eq!(method["confusions"][0]["taken_for"], "Bo");
    }
    assert_eq!(report["methods"][1]["lead"]["rank_1"]["value"], 0.0);

    // The two probes of Bo's face cannot both be right, and the wall gets no name.
    let served = &report["methods"][0]["served"];
    assert_eq!(served["named_rightly"]["value"], 0.5);
    assert_eq!(served["named_wrongly"]["value"], 0.25);
    assert_eq!(served["strangers_named"]["value"], 0.0);
    assert_eq!(report["methods"][1]["served"], Value::Null);

    let page = std::fs::read_to_string(folder.path().join("report.html")).unwrap();
    assert!(page.contains("&#60;b&#62;Ann") && !page.contains("<b>") && !page.contains("<i>"));
    assert!(["(CMC)", "(ROC)", "Cell weights"].iter().all(|part| page.contains(part)));
}

#[test]
fn a_folder_is_drawn_into_trials_that_follow_the_seed() {
    let samples = PathBuf::from(sample("."));
    let run = |seed: u64| {
        let mut report =
            report(&samples, &format!("--method fda --photos 2 --trials 3 --seed {seed}"));
        report["methods"][0]["cost"].take();
        report
    };
    let report = run(1);
    assert_eq!([&report["people"], &report["gallery"], &report["probes"]], [5, 10, 10]);
    let method = &report["methods"][0];
    assert_eq!(method["recipe"]["seed"], 1);
    assert_eq!(method["findings"].as_array().unwrap().len(), 3);
    assert_eq!(method["rank_1_by_dimension"][3], method["rank_1"]["value"]);
    assert_eq!(report, run(1));
    assert_ne!(method["model_id"], run(2)["methods"][0]["model_id"]);
}

#[test]
fn sharing_a_descriptor_gives_the_models_that_training_alone_gives() {
    let folder = TempDir::new().unwrap();
    let manifest = manifest(&folder);
    let methods = ["weights=false", "metric=hellinger", "seed=1", "size=56"]
        .map(|change| format!("--method {QUICK_DLBP},{change}"));
    let together = report(&manifest, &methods.join(" "));
    for (index, method) in methods.iter().enumerate() {
        let alone = report(&manifest, method);
        assert_eq!(together["methods"][index]["model_id"], alone["methods"][0]["model_id"]);
    }
}

#[test]
fn training_on_the_probes_is_pointed_out() {
    let folder = TempDir::new().unwrap();
    let rows = lines(&["a/3.jpg,a", "a/4.jpg,a", "b/3.jpg,b", "b/1.jpg,b"]);
    std::fs::write(folder.path().join("train.csv"), format!("path,person\n{rows}")).unwrap();
    let output = eval(&manifest(&folder), "--method lbp --train train.csv");
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(text.contains("training photos too, which flatters the figures: 2."), "{text}");
}

#[test]
fn a_mistake_is_named() {
    let folder = TempDir::new().unwrap();
    let manifest = manifest(&folder);
    let error = |arguments| String::from_utf8(eval(&manifest, arguments).stderr).unwrap();
    assert!(error("--method fda:input=lbp --descriptors dlbp").contains("lacks a descriptor"));
    assert!(error("--method lbp --photos 1").contains("2 photos"));
    assert!(error("--trials 0").contains("trials is 0"));
    std::fs::write(folder.path().join("wall.png"), "not a picture").unwrap();
    assert!(error("--model dlbp").contains("wall.png: this is text"));
}
