//! A report as sentences and tables, which the terminal and the page lay out in their own ways.

use std::fmt::{self, Display};

use super::measures::Estimate;
use super::report::{DatasetReport, Figures, MethodReport, Report};
use crate::error::counted;
use crate::subspace::{Change, Findings};

pub(super) struct Table {
    pub title: String,
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

fn percent(estimate: Estimate) -> String {
    format!("{:.1}", 100.0 * estimate.value)
}

fn with_interval(Estimate { value, low, high }: Estimate) -> String {
    format!("{:.1} ({:.1} to {:.1})", 100.0 * value, 100.0 * low, 100.0 * high)
}

fn signed(Estimate { value, low, high }: Estimate) -> String {
    format!("{:+.1} ({:+.1} to {:+.1})", 100.0 * value, 100.0 * low, 100.0 * high)
}

impl DatasetReport {
    pub(super) fn summary(&self, seed: u64) -> String {
        let roles = self.draws.map_or("The manifest's roles".into(), |draws| {
            let trials = counted(draws.trials, "trial that enrols", "trials that enrol");
            format!("{trials} {} a person", counted(draws.photos, "photo", "photos"))
        });
        format!(
            "{roles}, seed {seed}: {} people, {} gallery photos, {}, {}.",
            self.people,
            self.gallery,
            counted(self.probes, "probe", "probes"),
            counted(self.strangers, "stranger", "strangers")
        )
    }

    pub(super) fn tables(&self) -> Vec<Table> {
        let Some(first) = self.methods.first() else { return Vec::new() };
        let sets = Vec::from_iter(first.sets.iter().map(|set| set.name.as_str()));
        let tables = [
            self.table(
                "Accuracy in %, with 95% intervals (DIR at 1% of strangers named)",
                &["rank-1", "rank-5", "rank-10", "DIR", "verified, FAR 1%", "FAR 0.1%"],
                |method| Some(accuracy(&method.all)),
            ),
            self.table(
                "As the service answers, with its default settings",
                &["named rightly", "named wrongly", "strangers named", "DIR by score", "not enrolled"],
                served,
            ),
            self.table("Rank-1 by probe set", &sets, |method| {
                let cells = method.sets.iter().map(|set| with_interval(set.figures.rank_1));
                (!sets.is_empty()).then(|| cells.collect())
            }),
            self.table(
                &format!("Lead over {} in points, on the same probes", first.label),
                &["rank-1", "DIR"],
                lead,
            ),
            self.table(
                "Projections, mean of the trials (the best dimension is chosen on the probes, which flatters it)",
                &["dimension", "best rank-1", "kernel weights", "Fisher scalar"],
                projection,
            ),
            self.table(
                "Cost",
                &["training, s", "template, ms", "search, ms", "bytes a face"],
                |method| Some(cost(method)),
            ),
        ];
        tables.into_iter().filter(|table| !table.rows.is_empty()).collect()
    }

    /// A row for each method that has `cells`.
    fn table(
        &self,
        title: &str,
        columns: &[&str],
        cells: impl Fn(&MethodReport) -> Option<Vec<String>>,
    ) -> Table {
        let row =
            |method: &MethodReport| Some([vec![method.label.clone()], cells(method)?].concat());
        Table {
            title: title.to_owned(),
            header: ["method"].iter().chain(columns).map(|name| name.to_string()).collect(),
            rows: self.methods.iter().filter_map(row).collect(),
        }
    }
}

fn accuracy(figures: &Figures) -> Vec<String> {
    vec![
        with_interval(figures.rank_1),
        percent(figures.rank_5),
        percent(figures.rank_10),
        with_interval(figures.dir),
        percent(figures.verified_at_far_1_in_100),
        percent(figures.verified_at_far_1_in_1000),
    ]
}

fn served(method: &MethodReport) -> Option<Vec<String>> {
    let served = method.served.as_ref()?;
    Some(vec![
        with_interval(served.named_rightly),
        percent(served.named_wrongly),
        served.strangers_named.map_or("-".into(), with_interval),
        served.dir.map_or("-".into(), percent),
        format!("{:.0}", served.refused),
    ])
}

fn lead(method: &MethodReport) -> Option<Vec<String>> {
    let lead = method.all.lead.as_ref()?;
    Some(vec![signed(lead.rank_1), signed(lead.dir)])
}

fn cost(MethodReport { cost, trained_on, .. }: &MethodReport) -> Vec<String> {
    vec![
        if trained_on.is_some() { format!("{:.1}", cost.train_seconds) } else { "-".into() },
        format!("{:.2}", cost.template_ms),
        format!("{:.2}", cost.search_ms),
        cost.bytes_per_face.to_string(),
    ]
}

fn projection(method: &MethodReport) -> Option<Vec<String>> {
    let trials = &method.findings;
    let mean = |of: &dyn Fn(&Findings) -> Option<f32>| {
        Some(trials.iter().map(of).sum::<Option<f32>>()? / trials.len() as f32)
    };
    let weights = trials.first()?.kernels.iter().enumerate().filter_map(|(index, kernel)| {
        let weight = mean(&|trial| Some(trial.kernels.get(index)?.weight))?;
        Some(format!("{} {weight:.2}", kernel.kernel))
    });
    let scalar = |side: fn(Change) -> f32| mean(&|trial| trial.fisher_scalar.map(side));
    let scalars = scalar(|change| change.before).zip(scalar(|change| change.after));
    let rates = (1..).zip(&method.rank_1_by_dimension);
    // Of equal rates, `min_by` keeps the first: the fewest dimensions.
    let best = rates.min_by(|a, b| b.1.total_cmp(a.1));
    Some(vec![
        format!("{:.0}", mean(&|trial| Some(trial.dimension as f32))?),
        best.map_or("-".into(), |(at, rate)| format!("{:.1} at {at}", 100.0 * rate)),
        Vec::from_iter(weights).join(", "),
        scalars.map_or("-".into(), |(before, after)| format!("{before:.3} to {after:.3}")),
    ])
}

impl MethodReport {
    pub(super) fn origin(&self) -> String {
        let source = self.trained_on.as_ref().map(|source| format!(", trained on {source}"));
        format!("model {}{}", self.model_id, source.unwrap_or_default())
    }
}

/// A manifest's text must not steer the terminal.
fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

impl Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let lines = || std::iter::once(&self.header).chain(&self.rows);
        let width = |column: usize| lines().map(|line| line[column].chars().count()).max();
        let widths = Vec::from_iter((0..self.header.len()).filter_map(width));
        writeln!(out, "{}", printable(&self.title))?;
        for line in lines() {
            write!(out, "  {:<1$}", printable(&line[0]), widths[0])?;
            for (cell, width) in line.iter().zip(&widths).skip(1) {
                write!(out, "  {:>width$}", printable(cell))?;
            }
            writeln!(out)?;
        }
        Ok(())
    }
}

impl Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for dataset in &self.datasets {
            writeln!(out, "{}\n{}", printable(&dataset.name), dataset.summary(self.seed))?;
            for note in &dataset.notes {
                writeln!(out, "{}", printable(note))?;
            }
            for table in dataset.tables() {
                write!(out, "\n{table}")?;
            }
            writeln!(out, "\nRecipes")?;
            for method in &dataset.methods {
                let heading = printable(&format!("{}: {}", method.label, method.origin()));
                writeln!(out, "  {heading}\n    {}", serde_json::json!(method.recipe))?;
            }
            writeln!(out)?;
        }
        Ok(())
    }
}
