//! A CSV file as people and spreadsheets save it: any common separator, a title above the header,
//! headers in any case, empty rows, and decimal commas.

use std::path::{Path, PathBuf};

use csv::StringRecord;

use crate::geometry::Point;
use crate::{Error, Result};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// What statistics programs and spreadsheets write for a number that is not known.
const MISSING: [&str; 4] = ["na", "n/a", "#n/a", "nan"];
/// How far down a header is looked for.
const MAX_TITLE_ROWS: usize = 20;

#[derive(Debug)]
pub struct Table {
    path: PathBuf,
    columns: Vec<String>,
    /// Each with the line that it starts on.
    records: Vec<(u64, StringRecord)>,
    separator: u8,
}

impl Table {
    /// Reads the rows below the first one that names every `required` column.
    ///
    /// Here and in a [`Row`], a column is named in small letters, with `_` for a space or a hyphen.
    pub fn read(path: &Path, required: &[&str]) -> Result<Self> {
        let bytes = std::fs::read(path).map_err(Error::io(path))?;
        let table = Self::parse(&bytes, path, required).map_err(Error::in_file(path))?;
        table.rows().try_for_each(|row| row.check(required))?;
        Ok(table)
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
            let mut first_rows =
                records.by_ref().take(MAX_TITLE_ROWS).map(|row| column_names(&row));
            let header = first_rows.find(|names| names_all(names, required));
            if let Some(columns) = header {
                // Files that were joined end to end repeat their header.
                let rows = records.filter(|record| !is_header(record, &columns));
                let records = rows.map(|record| (first_line(&record, &text), record)).collect();
                return Ok(Self { path: path.to_owned(), columns, records, separator });
            }
        }
        Err(Error::Invalid(format!("no header row names the columns {}", required.join(", "))))
    }

    pub fn has(&self, column: &str) -> bool {
        self.columns.iter().any(|name| name == column)
    }

    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.records.iter().map(|(line, record)| Row { table: self, line: *line, record })
    }
}

fn column_name(cell: &str) -> String {
    cell.to_lowercase().replace([' ', '-'], "_")
}

fn column_names(header: &StringRecord) -> Vec<String> {
    header.iter().map(column_name).collect()
}

fn names_all(names: &[String], required: &[&str]) -> bool {
    required.iter().all(|column| names.iter().any(|name| name == column))
}

fn is_header(record: &StringRecord, columns: &[String]) -> bool {
    record.iter().map(column_name).eq(columns.iter().map(String::as_str))
}

/// The reader places a record where the last one ended, before any line ends between them.
fn first_line(record: &StringRecord, text: &str) -> u64 {
    let position = record.position().expect("the reader notes every position");
    let gap =
        text.as_bytes()[position.byte() as usize..].iter().take_while(|b| b"\r\n".contains(b));
    position.line() + gap.filter(|&&byte| byte == b'\n').count() as u64
}

#[derive(Debug, Clone, Copy)]
pub struct Row<'a> {
    table: &'a Table,
    line: u64,
    record: &'a StringRecord,
}

impl<'a> Row<'a> {
    /// Refuses what would shift cells or swallow rows without a sign.
    fn check(&self, required: &[&str]) -> Result<()> {
        if self.record.iter().skip(self.table.columns.len()).any(|cell| !cell.is_empty()) {
            return Err(self.error(&format!(
                "it has more cells than the header; put quotes round any value that holds {:?}",
                char::from(self.table.separator)
            )));
        }
        let spans_lines =
            |column| self.text(column).is_some_and(|cell| cell.contains(['\r', '\n']));
        match required.iter().find(|column| spans_lines(column)) {
            Some(column) => Err(self
                .error(&format!("{column} runs over several lines; look for an unclosed quote"))),
            None => Ok(()),
        }
    }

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

    /// A finite number, with a decimal point or comma. `None` if the cell is empty or says that the
    /// value is missing, as `NA` does.
    pub fn number(&self, column: &str) -> Result<Option<f32>> {
        let parse = |cell: &str| {
            let thousands = cell.split_once(',').is_some_and(|(_, rest)| rest.len() == 3);
            if thousands && self.table.separator == b',' {
                return Err(self.error(&format!(
                    "{column} is {cell:?}, which can be read two ways; write it with a decimal point and no comma"
                )));
            }
            let number =
                cell.replace(',', ".").parse().ok().filter(|number: &f32| number.is_finite());
            number
                .ok_or_else(|| self.error(&format!("{column} is {cell:?}, which is not a number")))
        };
        let is_given = |cell: &&str| !MISSING.iter().any(|word| word.eq_ignore_ascii_case(cell));
        self.text(column).filter(is_given).map(parse).transpose()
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
        Error::in_file(&self.table.path)(Error::Invalid(format!("line {}: {problem}", self.line)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: impl AsRef<[u8]>) -> Result<Vec<(String, Option<f32>)>> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        let cells = |row: Row| Ok((row.required("full_name")?.to_owned(), row.number("x")?));
        Table::read(file.path(), &["full_name", "x"])?.rows().map(cells).collect()
    }

    #[test]
    fn every_way_of_saving_gives_the_same_rows() {
        let tabbed = "\u{feff}full_name\tx\r\nZoë, A\t1.5\r\nBo\t\r\n";
        let utf_16 = tabbed.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let texts = [
            "full_name,x\n\"Zoë, A\",1.5\nBo,\n",
            "sep=;\r\nFaces\r\n;\r\nFull Name;X;\r\nZoë, A;1,500;\r\n;;\r\n Bo ;NA;\r\n",
            "x,full-name\r\"1,5\",\"Zoë, A\"\rx,full-name\r,Bo",
            tabbed,
        ];
        for bytes in texts.map(Vec::from).into_iter().chain([utf_16]) {
            assert_eq!(read(bytes).unwrap(), [("Zoë, A".into(), Some(1.5)), ("Bo".into(), None)]);
        }
    }

    #[test]
    fn what_could_be_misread_is_refused_with_its_line() {
        for (text, cause) in [
            ("x,full_name\n1,Ng, Bo\n", "line 2: it has more cells"),
            ("x,full_name\n1,\"Bo\n2,Cy\n", "line 2: full_name runs over several lines"),
            ("x,full_name\n\"1,234\",Bo\n", "line 2: x is \"1,234\", which can be read two ways"),
            ("x,full_name\r\n1,Bo\r\n\r\ninf,Cy\r\n", "line 4: x is \"inf\""),
        ] {
            let message = read(text).unwrap_err().to_string();
            assert!(message.contains(cause), "{text:?}: {message}");
        }
    }
}
