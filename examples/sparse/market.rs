//! Reads the coordinate form of the Matrix Market format.
//!
//! Columns are not compared with the matrix's size, so that the example can show a kernel's fault.
//! Invariant: memory grows with the entries that the file has, not with those that it announces.

use std::cmp::Ordering;
use std::io::{BufRead, BufReader, Read};

use anyhow::{Context as _, Result, bail, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::matrix::{Entry, Matrix};

/// The format allows 1,024. This bounds what a file of another kind can make us hold.
const LONGEST_LINE: u64 = 1 << 20;

/// Reads a matrix. An error starts with `name` and the line.
pub fn read(name: &str, file: impl Read) -> Result<Matrix> {
    let text = DecodeReaderBytesBuilder::new().strip_bom(true).build(file);
    let mut lines = Lines {
        text: BufReader::new(text),
        number: 0,
    };
    parse(&mut lines).map_err(|error| anyhow::anyhow!("{name}:{}: {error:#}", lines.number.max(1)))
}

fn parse(lines: &mut Lines<impl BufRead>) -> Result<Matrix> {
    let banner = Banner::parse(&lines.next()?.context("the file is empty")?)?;
    let size = lines.next_data()?;
    let (order, count) = parse_size(&size.context("the file ends before the matrix's size")?)?;

    let (mut entries, mut triangle) = (Vec::new(), None);
    for read in 0..count {
        let Some(line) = lines.next_data()? else {
            bail!("the file ends after {read} of its {count} entries");
        };
        let (row, column, value) = parse_entry(&line, order, banner.has_values)?;
        entries.push((row, column, value));

        let side = (row as i32).cmp(&column);
        if banner.is_symmetric && side != Ordering::Equal && (0..order as i32).contains(&column) {
            ensure!(
                *triangle.get_or_insert(side) == side,
                "a `symmetric` file lists one triangle, but this entry is in the other; \
                 if it lists both, call it `general`"
            );
            entries.push((column as u32, row as i32, value));
        }
    }
    ensure!(
        lines.next_data()?.is_none(),
        "the file goes on after the {count} entries that it announces"
    );
    Ok(Matrix::new(order, entries))
}

struct Banner {
    has_values: bool,
    is_symmetric: bool,
}

impl Banner {
    fn parse(line: &str) -> Result<Self> {
        let line = line.to_lowercase();
        let words: Vec<_> = line.split_whitespace().collect();
        let ["%%matrixmarket", "matrix", format, field, symmetry] = words[..] else {
            bail!(
                "expected a first line like `%%MatrixMarket matrix coordinate real general`; \
                 if the file is compressed, unpack it"
            );
        };
        let expect = |word: &str, known: &[&str]| {
            ensure!(
                known.contains(&word),
                "{} matrices are not supported, only `{}`",
                quote(word),
                known.join("`, `")
            );
            Ok(())
        };
        expect(format, &["coordinate"])?;
        expect(field, &["real", "double", "integer", "pattern"])?;
        expect(symmetry, &["general", "symmetric"])?;
        Ok(Self {
            has_values: field != "pattern",
            is_symmetric: symmetry == "symmetric",
        })
    }
}

/// The order of the matrix, and how many entries follow.
fn parse_size(line: &str) -> Result<(u32, u32)> {
    let [rows, columns, count] = line.split_whitespace().collect::<Vec<_>>()[..] else {
        bail!(
            "expected the numbers of rows, columns and entries, but found {}",
            quote(line)
        );
    };
    let rows = parse_positive(rows, "the number of rows", i32::MAX as u32)?;
    let columns = parse_positive(columns, "the number of columns", i32::MAX as u32)?;
    let count = parse_positive(count, "the number of entries", i32::MAX as u32)?;
    ensure!(
        rows == columns,
        "the matrix is {rows} by {columns}, but it must be square"
    );
    ensure!(
        count >= rows,
        "the matrix is not positive definite: its diagonal needs {rows} entries, but it has {count} in all"
    );
    Ok((rows, count))
}

fn parse_entry(line: &str, order: u32, has_values: bool) -> Result<Entry> {
    let words: Vec<_> = line.split_whitespace().collect();
    let (row, column, value) = match (has_values, &words[..]) {
        (true, [row, column, value]) => (row, column, parse_value(value)?),
        (false, [row, column]) => (row, column, 1.0),
        (true, _) => bail!(
            "expected a row, a column and a value, but found {}",
            quote(line)
        ),
        (false, _) => bail!("expected a row and a column, but found {}", quote(line)),
    };
    let row = parse_positive(row, "the row", order)? - 1;
    match column
        .parse::<i32>()
        .ok()
        .and_then(|column| column.checked_sub(1))
    {
        Some(column) => Ok((row, column, value)),
        None => bail!(
            "the column must be a whole number from 1 to {order}, not {}",
            quote(column)
        ),
    }
}

fn parse_positive(word: &str, what: &str, most: u32) -> Result<u32> {
    match word.parse() {
        Ok(number) if (1..=most).contains(&number) => Ok(number),
        _ => bail!(
            "{what} must be a whole number from 1 to {most}, not {}",
            quote(word)
        ),
    }
}

fn parse_value(word: &str) -> Result<f64> {
    // Fortran marks the exponent of a double with D.
    match word.replace(['d', 'D'], "e").parse::<f64>() {
        Ok(value) if value.is_finite() => Ok(value),
        _ => bail!(
            "the value must be a finite number such as -1.5e3, not {}",
            quote(word)
        ),
    }
}

/// The start of `text`, fit for a terminal.
fn quote(text: &str) -> String {
    let start: String = text.chars().take(40).collect();
    let more = if start.len() < text.len() { "..." } else { "" };
    format!("`{}{more}`", start.escape_debug())
}

struct Lines<R> {
    text: R,
    /// That of the last line that was read, counted from 1.
    number: u64,
}

impl<R: BufRead> Lines<R> {
    /// The next line that is not blank.
    fn next(&mut self) -> Result<Option<String>> {
        loop {
            let mut bytes = Vec::new();
            let length = self
                .text
                .by_ref()
                .take(LONGEST_LINE)
                .read_until(b'\n', &mut bytes)?;
            if length == 0 {
                return Ok(None);
            }
            self.number += 1;
            ensure!(
                (length as u64) < LONGEST_LINE,
                "the line is too long for a Matrix Market file"
            );
            // Comments come in any encoding.
            match String::from_utf8_lossy(&bytes).trim() {
                "" => {}
                line => return Ok(Some(line.to_owned())),
            }
        }
    }

    /// The next line that is neither blank nor a comment.
    fn next_data(&mut self) -> Result<Option<String>> {
        loop {
            match self.next()? {
                Some(line) if line.starts_with('%') => {}
                line => return Ok(line),
            }
        }
    }
}
