//! A report as one page that needs no other file. It names people, and shows no one's photo.

mod cells;
mod charts;

use std::fmt::{self, Display, Write};

use image::GrayImage;

use super::report::{DatasetReport, MethodReport, Report};
use super::tables::Table;
use crate::model::Model;
use charts::{Axis, Curve};

/// Text from a user, which must stay text.
struct Escaped<'a>(&'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.chars().try_for_each(|letter| match letter {
            '&' | '<' | '>' | '"' | '\'' => write!(out, "&#{};", u32::from(letter)),
            _ => out.write_char(letter),
        })
    }
}

impl Report {
    pub fn to_html(&self) -> String {
        let mut page = format!(
            "<!doctype html><html lang=\"en\"><meta charset=\"utf-8\">\
             <meta name=\"viewport\" content=\"width=device-width\">\
             <title>Lineament evaluation</title><style>{}</style><h1>Lineament evaluation</h1>",
            include_str!("page.css")
        );
        for one in &self.datasets {
            dataset(&mut page, one, self.seed).expect("writing into memory cannot fail");
        }
        page + "</html>\n"
    }
}

fn dataset(out: &mut String, dataset: &DatasetReport, seed: u64) -> fmt::Result {
    write!(out, "<h2>{}</h2><p>{}</p>", Escaped(&dataset.name), Escaped(&dataset.summary(seed)))?;
    dataset.notes.iter().try_for_each(|note| write!(out, "<p>{}</p>", Escaped(note)))?;
    dataset.tables().iter().try_for_each(|one| table(out, one))?;

    out.push_str("<ul class=\"legend\">");
    for (index, method) in dataset.methods.iter().enumerate() {
        write!(out, "<li>{} {}</li>", charts::swatch(index), Escaped(&method.label))?;
    }
    out.push_str("</ul>");
    let counted = |shares: &[f64]| (1..).map(f64::from).zip(shares.iter().copied()).collect();
    let mut chart = |caption, across, up, points: &dyn Fn(&MethodReport) -> Vec<(f64, f64)>| {
        let curves = dataset.methods.iter().map(points).enumerate();
        let curves: Vec<Curve> = curves.filter(|(_, points)| !points.is_empty()).collect();
        if curves.is_empty() {
            return Ok(());
        }
        let svg = charts::chart(&curves, across, up);
        write!(out, "<figure>{svg}<figcaption>{caption}</figcaption></figure>")
    };
    chart("Identification (CMC)", Axis::Count("rank"), "found, %", &|method| counted(&method.cmc))?;
    chart("Verification (ROC)", Axis::Rate("false accept rate"), "verified, %", &|method| {
        method.roc.clone()
    })?;
    chart("Accuracy against dimension", Axis::Count("dimension"), "rank-1, %", &|method| {
        counted(&method.rank_1_by_dimension)
    })?;
    dataset.methods.iter().try_for_each(|one| method(out, one))
}

/// What each of a model's descriptors learned, drawn on `face`.
pub fn learned_figures(model: &Model, face: &GrayImage) -> String {
    let mut out = String::new();
    for descriptor in model.descriptors() {
        cells::figures(&mut out, descriptor, face).expect("a string takes any text");
    }
    out
}

fn method(out: &mut String, method: &MethodReport) -> fmt::Result {
    write!(out, "<h3>{}</h3><p>{}</p>", Escaped(&method.label), Escaped(&method.origin()))?;
    out.push_str(&learned_figures(&method.model, &method.mean_face));
    if !method.confusions.is_empty() {
        let rows = method.confusions.iter().map(|confusion| {
            vec![confusion.person.clone(), confusion.taken_for.clone(), confusion.times.to_string()]
        });
        let header = ["person", "taken for", "times"].map(str::to_owned).into();
        table(out, &Table { title: "Worst confusions".into(), header, rows: rows.collect() })?;
    }
    write!(out, "<pre>{}</pre>", Escaped(&serde_json::json!(method.recipe).to_string()))
}

fn table(out: &mut String, table: &Table) -> fmt::Result {
    write!(out, "<table><caption>{}</caption>", Escaped(&table.title))?;
    let rows = table.rows.iter().map(|row| ("td", row));
    for (tag, cells) in std::iter::once(("th", &table.header)).chain(rows) {
        out.push_str("<tr>");
        cells.iter().try_for_each(|cell| write!(out, "<{tag}>{}</{tag}>", Escaped(cell)))?;
        out.push_str("</tr>");
    }
    out.write_str("</table>")
}
