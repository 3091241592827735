//! Text in columns.

use super::text::{escape, padding, shorten, width};

/// A last column that holds names is cut to the screen, but not below this.
const MIN_NAME_WIDTH: usize = 12;

/// Each row as a line, without its end. `sides` has a `<` or `>` for each column's alignment.
pub fn lines<const N: usize>(rows: &[[String; N]], sides: &[u8; N], columns: usize) -> impl Iterator<Item = String> {
    let widest = |column: usize| rows.iter().map(|row| width(&escape(&row[column]))).max().unwrap_or(0);
    let widths: [usize; N] = std::array::from_fn(widest);
    rows.iter().map(move |row| {
        let mut line = String::new();
        for (column, cell) in row.iter().enumerate() {
            let cell = escape(cell);
            let padding = padding(&cell, widths[column]);
            line += &match sides[column] {
                b'>' => format!("{padding}{cell}  "),
                _ if column + 1 < N => format!("{cell}{padding}  "),
                _ => shorten(&cell, columns.saturating_sub(width(&line)).max(MIN_NAME_WIDTH)).into_owned(),
            };
        }
        line.trim_end().to_owned()
    })
}
