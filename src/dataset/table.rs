//! A CSV file as people and spreadsheets save it: any common separator, a title above the header,
//! headers in any case, empty rows, and decimal commas.

use std::path::{Path, PathBuf};

use csv::StringRecord;

use crate::geometry::Point;
use crate::{Error, Result};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// How far down a header is looked for.
const MAX_TITLE_ROWS: usize = 20;

#[derive(Debug)]
pub struct Table {
    path: PathBuf,
    columns: Vec<String>,
    records: Vec<StringRecord>,
}

impl Table {
    /// Reads the rows below the first one that names every `required` column.
    pub fn read(path: &Path, required: &[&str]) -> Result<Self> {
        let bytes = std::fs::read(path).map_err(Error::io(path))?;
        Self::parse(&bytes, path, required).map_err(Error::in_file(path))
    }

    fn parse(bytes: &[u8], path: &Path, required: &[&str]) -> Result<Self> {
        let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
        if malformed {
            return Err(Error::Invalid(
                "the file is not UTF-8 text; save it as \"CSV UTF-8\"".into(),
            ));
        }
        for separator in SEPARATORS {
            let mut records = csv::ReaderBuilder::new()
                .delimiter(separator)
                .has_headers(false)
                .flexible(true)
                .trim(csv::Trim::All)
                .from_reader(text.as_bytes())
                .into_records()
                .map(|record| record.expect("flexible reading of text in memory cannot fail"))
                .filter(|record| record.iter().any(|cell| !cell.is_empty()));
            let header =
                records.by_ref().take(MAX_TITLE_ROWS).map(|record| column_names(&record)).find(
                    |names| required.iter().all(|column| names.iter().any(|name| name == column)),
                );
            if let Some(columns) = header {
                return Ok(Self { path: path.to_owned(), columns, records: records.collect() });
            }
        }
        Err(Error::Invalid(format!("no header row names the columns {}", required.join(", "))))
    }

    pub fn has(&self, column: &str) -> bool {
        self.columns.iter().any(|name| name == column)
    }

    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.records.iter().map(|record| Row { table: self, record })
    }
}

fn column_names(header: &StringRecord) -> Vec<String> {
    header.iter().map(|name| name.to_lowercase().replace([' ', '-'], "_")).collect()
}

#[derive(Debug, Clone, Copy)]
pub struct Row<'a> {
    table: &'a Table,
    record: &'a StringRecord,
}

impl<'a> Row<'a> {
    /// A cell's text, unless it is empty or the table lacks the column.
    pub fn text(&self, column: &str) -> Option<&'a str> {
        let index = self.table.columns.iter().position(|name| name == column)?;
        self.record.get(index).filter(|cell| !cell.is_empty())
    }

    pub fn required(&self, column: &str) -> Result<&'a str> {
        self.text(column).ok_or_else(|| self.error(&format!("{column} is empty")))
    }

    /// A file named relative to the table's folder, with either kind of slash.
    pub fn path(&self, column: &str) -> Result<PathBuf> {
        let folder = self.table.path.parent().unwrap_or(Path::new(""));
        Ok(folder.join(self.required(column)?.replace('\\', "/")))
    }

    pub fn number(&self, column: &str) -> Result<Option<f32>> {
        let parse = |cell: &str| {
            let number =
                cell.replace(',', ".").parse().ok().filter(|number: &f32| number.is_finite());
            number
                .ok_or_else(|| self.error(&format!("{column} is {cell:?}, which is not a number")))
        };
        self.text(column).map(parse).transpose()
    }

    /// The point in two columns, unless both are empty.
    pub fn point(&self, x: &str, y: &str) -> Result<Option<Point>> {
        match (self.number(x)?, self.number(y)?) {
            (Some(x), Some(y)) => Ok(Some(Point::new(x, y))),
            (None, None) => Ok(None),
            _ => Err(self.error(&format!("fill in both {x} and {y}, or neither"))),
        }
    }

    /// An error that names this row's file and line.
    pub fn error(&self, problem: &str) -> Error {
        let line = self.record.position().map_or(0, csv::Position::line);
        Error::in_file(&self.table.path)(Error::Invalid(format!("line {line}: {problem}")))
    }
}
