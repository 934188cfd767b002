//! Line charts as SVG.

use plotters::coord::ranged1d::{AsRangedCoord, ValueFormatter};
use plotters::element::DashedPathElement;
use plotters::prelude::*;

/// Okabe and Ito's colours, which people with colour blindness can tell apart.
const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
];
const SIZE: (u32, u32) = (520, 340);

type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

/// A method's place in the report, and its points, each a value and a share from 0 to 1.
pub(super) type Curve = (usize, Vec<(f64, f64)>);

#[derive(Clone, Copy)]
pub(super) enum Axis {
    /// Whole numbers from 1.
    Count(&'static str),
    /// Shares, on a log scale.
    Rate(&'static str),
}

fn style(method: usize) -> (ShapeStyle, Option<u32>) {
    let round = (method / COLOURS.len()) as u32;
    (COLOURS[method % COLOURS.len()].stroke_width(2), (round > 0).then(|| 12 / round.min(6)))
}

/// A sample of a method's line.
pub(super) fn swatch(method: usize) -> String {
    svg((28, 8), |area| {
        let (line, ends) = (style(method), [(0, 4), (28, 4)]);
        match line {
            (style, None) => area.draw(&PathElement::new(ends, style)),
            (style, Some(dash)) => area.draw(&DashedPathElement::new(ends, dash, 3, style)),
        }
    })
}

pub(super) fn chart(curves: &[Curve], across: Axis, up: &str) -> String {
    let values = || curves.iter().flat_map(|(_, points)| points).map(|point| point.0);
    svg(SIZE, |area| match across {
        Axis::Count(name) => {
            let label = |x: &f64| if x.fract() == 0.0 { x.to_string() } else { String::new() };
            draw(area, curves, 1.0..values().fold(2.0, f64::max), [name, up], &label)
        }
        Axis::Rate(name) => {
            let label = |x: &f64| format!("{}%", (x * 1e6).round() / 1e4);
            draw(area, curves, (values().fold(0.1, f64::min)..1.0).log_scale(), [name, up], &label)
        }
    })
}

fn svg(
    size: (u32, u32),
    draw: impl FnOnce(&DrawingArea<SVGBackend, plotters::coord::Shift>) -> Drawn,
) -> String {
    let mut text = String::new();
    let area = SVGBackend::with_string(&mut text, size).into_drawing_area();
    draw(&area).and_then(|()| area.present()).expect("drawing into memory cannot fail");
    drop(area);
    text
}

fn draw<X>(
    area: &DrawingArea<SVGBackend, plotters::coord::Shift>,
    curves: &[Curve],
    range: X,
    [across, up]: [&str; 2],
    label: &dyn Fn(&f64) -> String,
) -> Drawn
where
    X: AsRangedCoord<Value = f64, CoordDescType: ValueFormatter<f64>>,
{
    let shares = curves.iter().flat_map(|(_, points)| points).map(|point| point.1);
    let floor = 5.0 * (shares.fold(0.95, f64::min) * 20.0).floor();
    let mut chart = ChartBuilder::on(area)
        .margin(16)
        .x_label_area_size(40)
        .y_label_area_size(50)
        .build_cartesian_2d(range, floor..100.0)?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .bold_line_style(RGBColor(225, 225, 225))
        .label_style(("sans-serif", 15))
        .x_desc(across)
        .y_desc(up)
        .x_label_formatter(label)
        .y_label_formatter(&|y| y.to_string())
        .y_labels(6)
        .draw()?;
    for (method, points) in curves {
        let points = points.iter().map(|&(x, share)| (x, 100.0 * share));
        match style(*method) {
            (style, None) => chart.draw_series(LineSeries::new(points, style))?,
            (style, Some(dash)) => {
                chart.draw_series(DashedLineSeries::new(points, dash, 3, style))?
            }
        };
    }
    Ok(())
}
