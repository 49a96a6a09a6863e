//! CSV and TSV, as crawlers, analytics tools and spreadsheets export them.
//!
//! ```text
//! # Pages and screens            a comment
//! Views;Page path;Title          the heading of a table
//! 50;/teas;Teas
//! 57;Total;                      a summary
//!
//! Day;Views                      another table, which has no pages
//! ```
//!
//! The file is split with each separator in turn, and the one under which most rows fit their heading is taken.

use super::cells::{is_address, is_figure, is_page_heading, is_summary, is_url_without_scheme};
use super::plain::lines_of;
use super::{ListError, ListedPage};

const SEPARATORS: [u8; 4] = *b"\t;,|";

struct Row {
    line: usize,
    cells: Vec<String>,
    /// An empty line or a comment stands above it.
    follows_gap: bool,
}

#[derive(Default)]
struct Table {
    heading: Option<Row>,
    rows: Vec<Row>,
    has_pages: bool,
}

/// The file as it reads with one separator.
struct Split {
    separator: u8,
    tables: Vec<Table>,
}

/// The pages of all the file's tables, or `None` if it is a plain list.
pub fn read(text: &str, is_named_as_table: bool) -> Result<Option<Vec<ListedPage>>, ListError> {
    if let Some(separator) = declared_separator(text) {
        return Split::new(text, separator).entries().map(Some);
    }
    let mut splits: Vec<Split> = SEPARATORS
        .into_iter()
        .filter(|separator| lines_of(text).any(|line| line.text.contains(char::from(*separator))))
        .map(|separator| Split::new(text, separator))
        .filter(|split| split.is_table(is_named_as_table))
        .collect();
    let Some(best_fit) = splits.iter().map(Split::fit).max() else { return Ok(None) };
    splits.retain(|split| split.fit() == best_fit);
    let entries = splits[0].entries()?;
    // No URL holds a tab, and a heading shows which separator is meant.
    let is_certain = splits[0].separator == b'\t' || best_fit.under_heading > 0;
    for other in splits[1..].iter().filter(|_| !is_certain).flat_map(Split::entries) {
        if let Some((entry, other)) = entries.iter().zip(&other).find(|(one, other)| one.text != other.text) {
            let message = format!(
                "it is unclear whether the page is {} or {}. Name the separator in a first line such as sep=;",
                entry.text, other.text
            );
            return Err(ListError::new(entry.line, message));
        }
    }
    Ok(Some(entries))
}

/// Excel's first line, `sep=;`.
fn declared_separator(text: &str) -> Option<u8> {
    let first = text.lines().next()?.trim_start_matches('"').to_ascii_lowercase();
    first.strip_prefix("sep=")?.bytes().next().filter(u8::is_ascii)
}

/// How well a separator suits the rows that hold pages. Earlier fields count first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    under_heading: usize,
    with_several_cells: usize,
}

impl Split {
    fn new(text: &str, separator: u8) -> Split {
        let mut rows = rows_of(text, separator);
        // Above the heading, a row such as `Site,https://shop.example/` describes the export.
        let heading_line = rows.iter().find(|row| row.names_page_column()).map_or(0, |row| row.line);
        rows.retain(|row| row.line >= heading_line || !row.has_page() || row.has_figure() || is_page(&row.cells[0]));

        let mut tables = vec![Table::default()];
        for row in rows {
            let table = tables.last_mut().expect("there is a table from the start");
            let may_be_heading = !row.has_page() && !row.has_figure() && (row.follows_gap || !table.has_pages);
            let is_title = row.cells.len() == 1 && !row.has_page();
            if is_title && (row.follows_gap || !table.has_pages || row.cells[0].contains(' ')) {
                continue;
            } else if row.names_page_column() || may_be_heading {
                tables.push(Table { heading: Some(row), ..Table::default() });
            } else {
                table.has_pages |= row.has_page();
                table.rows.push(row);
            }
        }
        Split { separator, tables }
    }

    fn fit(&self) -> Fit {
        let mut fit = Fit::default();
        for table in &self.tables {
            for row in table.rows.iter().filter(|row| row.has_page() && row.cells.len() > 1) {
                fit.with_several_cells += 1;
                if table.heading.as_ref().is_some_and(|heading| row.width() <= heading.cells.len()) {
                    fit.under_heading += 1;
                }
            }
        }
        fit
    }

    /// A path may hold a separator too, so in a plain list that alone is no sign.
    fn is_table(&self, is_named_as_table: bool) -> bool {
        let mut headings = self.tables.iter().filter_map(|table| table.heading.as_ref());
        let rows = || self.tables.iter().flat_map(|table| &table.rows);
        let divided_rows = || rows().filter(|row| row.cells.len() > 1);
        let is_all_under_headings = || self.fit().under_heading == rows().filter(|row| row.has_page()).count();
        let has_no_pages = !self.tables.iter().any(|table| table.has_pages);
        headings.any(|heading| heading.names_page_column() || (is_named_as_table && has_no_pages))
            || (self.fit().under_heading > 0 && is_all_under_headings())
            || divided_rows().any(|row| row.has_page() && !is_page(&row.cells[0]))
            || (divided_rows().next().is_some() && (is_named_as_table || self.separator == b'\t'))
    }

    fn entries(&self) -> Result<Vec<ListedPage>, ListError> {
        let mut entries = Vec::new();
        for table in &self.tables {
            table.rows.iter().chain(&table.heading).try_for_each(|row| row.check_quotes(self.separator))?;
            if table.has_pages {
                entries.extend(table.entries(self.separator)?);
            }
        }
        if entries.is_empty() {
            let first = self.tables.iter().flat_map(|table| table.heading.iter().chain(&table.rows)).next();
            let message = "no column of this table holds URLs, or paths that start with /";
            return Err(ListError::new(first.map_or(1, |row| row.line), message));
        }
        Ok(entries)
    }
}

/// Without empty rows and comments.
fn rows_of(text: &str, separator: u8) -> Vec<Row> {
    let mut reader =
        csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let (mut rows, mut follows_gap) = (Vec::new(), false);
    for record in reader.records() {
        let record = record.expect("text in memory, split at an ASCII character, always reads");
        let start = record.position().expect("a record that was read has a position");
        let empty_lines = text.bytes().skip(start.byte() as usize).take_while(|byte| *byte == b'\n').count();
        // The reader leaves the quotes on a cell that has a space before them.
        let cells = record.iter().map(|cell| cell.trim().trim_matches('"').to_owned()).collect();
        let row = Row { line: start.line() as usize + empty_lines, cells, follows_gap: follows_gap || empty_lines > 0 };
        follows_gap = row.width() == 0 || row.is_comment();
        if !follows_gap {
            rows.push(row);
        }
    }
    rows
}

fn is_page(cell: &str) -> bool {
    is_address(cell) || is_url_without_scheme(cell)
}

impl Row {
    fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    /// Without the empty cells at its end.
    fn width(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    fn has_page(&self) -> bool {
        self.cells.iter().any(|cell| is_page(cell))
    }

    fn has_figure(&self) -> bool {
        self.cells.iter().any(|cell| is_figure(cell))
    }

    fn names_page_column(&self) -> bool {
        self.cells.len() > 1 && !self.has_page() && self.cells.iter().any(|cell| is_page_heading(cell))
    }

    /// `#` and `#1` start the rows of a ranking, and `#N/A` is a spreadsheet's error.
    fn is_comment(&self) -> bool {
        let Some(rest) = self.cells[0].strip_prefix('#') else { return self.cells[0].starts_with("sep=") };
        let is_a_cell = rest.chars().all(|c| c.is_ascii_digit()) || (!rest.starts_with(' ') && self.has_page());
        self.width() == 1 || !is_a_cell
    }

    /// A quote that is not closed takes the rows below it into its cell.
    fn check_quotes(&self, separator: u8) -> Result<(), ListError> {
        let separator = char::from(separator);
        let is_row = |line: &str| line.contains(separator) && line.split(separator).any(is_page);
        if self.cells.iter().any(|cell| cell.lines().skip(1).any(is_row)) {
            return Err(ListError::new(self.line, "a quote in this row is not closed"));
        }
        Ok(())
    }
}

impl Table {
    fn entries(&self, separator: u8) -> Result<Vec<ListedPage>, ListError> {
        self.check_widths(char::from(separator))?;
        let column = self.page_column()?;
        let mut entries = Vec::new();
        for row in &self.rows {
            let (line, cell) = (row.line, row.cell(column));
            let is_note = row.width() == 1 && cell.contains(' ');
            let is_total = !row.has_page() && row.cells.iter().any(|cell| is_summary(cell)) && is_figure(cell);
            if is_address(cell) {
                entries.push(ListedPage { line, text: cell.to_owned() });
            } else if is_url_without_scheme(cell) {
                entries.push(ListedPage { line, text: format!("https://{cell}") });
            } else if cell.is_empty() && row.has_page() {
                return Err(ListError::new(line, format!("this row has no page in {}", self.name_of(column))));
            } else if !(cell.is_empty() || is_summary(cell) || is_note || is_total) {
                let message = format!("{cell}, in {}, is not a URL or a path that starts with /", self.name_of(column));
                return Err(ListError::new(line, message));
            }
        }
        Ok(entries)
    }

    /// A row with a cell too many may have a URL that was cut in two.
    fn check_widths(&self, separator: char) -> Result<(), ListError> {
        let with_pages = || self.rows.iter().filter(|row| row.has_page());
        let narrowest = || with_pages().map(|row| row.cells.len()).min().unwrap_or_default();
        let width = self.heading.as_ref().map_or_else(narrowest, |heading| heading.cells.len());
        match with_pages().find(|row| row.width() > width && separator != '\t') {
            Some(row) => Err(ListError::new(
                row.line,
                format!(
                    "this row has {} cells, and the table {width}. Put a cell that holds '{separator}' in double quotes",
                    row.width()
                ),
            )),
            None => Ok(()),
        }
    }

    /// Of several columns with addresses, the one whose heading says so, or else the one that has most.
    fn page_column(&self) -> Result<usize, ListError> {
        let width = self.rows.iter().map(Row::width).max().unwrap_or_default();
        let mut pages_in = vec![0; width];
        for row in &self.rows {
            for (count, cell) in pages_in.iter_mut().zip(&row.cells) {
                *count += usize::from(is_page(cell));
            }
        }
        let is_named = |column: usize| self.heading.as_ref().is_some_and(|it| is_page_heading(it.cell(column)));
        let rank = |column: usize| (pages_in[column] > 0 && is_named(column), pages_in[column]);
        let best_rank = (0..width).map(rank).max();
        let mut best = (0..width).filter(|column| Some(rank(*column)) == best_rank);
        let first = best.next().expect("the table has pages");
        let differs = |other: &usize| self.rows.iter().any(|row| path_of(row.cell(first)) != path_of(row.cell(*other)));
        match best.find(differs) {
            None => Ok(first),
            Some(other) => Err(ListError::new(
                self.heading.as_ref().unwrap_or(&self.rows[0]).line,
                format!(
                    "both {} and {} hold addresses. Give the heading URL to the one to compare, and to no other",
                    self.name_of(first),
                    self.name_of(other)
                ),
            )),
        }
    }

    fn name_of(&self, column: usize) -> String {
        match self.heading.as_ref().map(|heading| heading.cell(column)).filter(|name| !name.is_empty()) {
            Some(name) => format!("the column \"{name}\""),
            None => format!("column {}", column + 1),
        }
    }
}

/// What follows the host, if there is one.
fn path_of(address: &str) -> &str {
    let without_scheme = address.split_once("://").map_or(address, |(_, rest)| rest);
    without_scheme.split_once('/').map_or("", |(_, path)| path)
}
