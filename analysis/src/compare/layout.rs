//! The names of a report's files.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde::Deserialize;

use super::{Case, images::Pictures, plots};

/// The page, within the report's folder.
pub const PAGE: &str = "report.html";
pub(super) const JSON: &str = "results.json";
pub(super) const CSV: &str = "results.csv";
pub(super) const MARKDOWN: &str = "results.md";
pub(super) const CSV_OVER_TIME: &str = "error_over_time.csv";
pub(super) const REFERENCE_PICTURE: &str = "reference.png";
pub(super) const REFERENCE_MASK: &str = "reference.mask.png";

/// The most letters of a label in a file's name.
const LONGEST: usize = 60;

/// A label's ASCII letters and digits, with a hyphen for whatever lies between them.
fn hyphenated(label: &str) -> String {
    let words = label.split(|letter: char| !letter.is_ascii_alphanumeric());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-")
}

/// A name that is safe on any system whatever the label holds, and distinct by its number.
pub(super) fn file_stem(index: usize, label: &str) -> String {
    let mut spelled = String::new();
    for (at, letter) in label.char_indices() {
        let is_sign = letter == '-'
            && !label[..at].ends_with(char::is_alphanumeric)
            && label[at + 1..].starts_with(|next: char| next.is_ascii_digit());
        if is_sign { spelled.push_str("minus") } else { spelled.push(letter) }
    }
    let mut name = hyphenated(&spelled);
    if name.len() > LONGEST {
        // The end stays, since a swept value stands there.
        name.replace_range(LONGEST / 2..name.len() - LONGEST / 2, "-");
    }
    format!("{:02}-{name}", index + 1)
}

/// All that a view's folder may hold, given the stems of its rows.
fn view_files(folder: String, rows: impl Iterator<Item = String>) -> impl Iterator<Item = PathBuf> {
    let pictures =
        rows.flat_map(|stem| Pictures::endings().map(move |ending| stem.clone() + &ending));
    let own = [REFERENCE_PICTURE, REFERENCE_MASK, plots::AGAINST_TIME, plots::OVER_FRAMES];
    own.into_iter().map(String::from).chain(pictures).map(move |name| Path::new(&folder).join(name))
}

/// Every file that the report of these cases may have, by its path within the folder.
pub fn possible_files(cases: &[Case]) -> Vec<PathBuf> {
    let mut files = Vec::from([PAGE, JSON, CSV, MARKDOWN, CSV_OVER_TIME].map(PathBuf::from));
    for case in cases {
        let rows = case.entries.iter().map(|entry| entry.file_stem.clone());
        files.extend(view_files(case.folder.clone(), rows));
        let points = case.entries.iter().filter_map(|entry| entry.sweep.as_ref());
        files.extend(points.flat_map(plots::possible_sweep_files).map(PathBuf::from));
    }
    files.sort();
    files.dedup();
    files
}

/// What is read of the `results.json` of version 0.1.0, which kept no list of its files.
#[derive(Deserialize)]
struct UnlistedReport {
    command: String,
    views: Vec<UnlistedView>,
    results: Vec<UnlistedRow>,
}

#[derive(Deserialize)]
struct UnlistedView {
    label: String,
}

#[derive(Deserialize)]
struct UnlistedRow {
    view: String,
    label: String,
    sweep: Option<UnlistedSweep>,
    /// Only in the reports that do keep a list.
    blotch_percent: Option<f64>,
}

#[derive(Deserialize)]
struct UnlistedSweep {
    view: String,
    key: String,
}

/// The files that the report in a folder may have, if it is of the version that kept no list.
pub fn files_of_unlisted_report(folder: &Path) -> Vec<PathBuf> {
    let read = |name: &str| {
        let path = Some(folder.join(name)).filter(|path| path.is_file())?;
        fs::read_to_string(path).ok()
    };
    let report = read(JSON).and_then(|text| serde_json::from_str::<UnlistedReport>(&text).ok());
    let Some(report) = report.filter(|report| {
        report.command.starts_with("vsm compare")
            && report.results.iter().all(|row| row.blotch_percent.is_none())
    }) else {
        return Vec::new();
    };

    let mut files = vec![PathBuf::from(JSON)];
    // The user may since have put files of their own under these names, or added notes.
    let is_markdown = |line: &str| {
        line.is_empty()
            || line.contains("Times and flicker are of")
            || ["## ", "| ", "- Less ", "- Coarser "].iter().any(|start| line.starts_with(start))
    };
    for (name, mark) in [
        (PAGE, "<p>Measured with vsm "),
        (CSV, "view,label,method,sweep_key,"),
        (CSV_OVER_TIME, "view,label,frame,"),
        (MARKDOWN, "| Method | Wrong % |"),
    ] {
        let is_ours = |text: String| {
            text.contains(mark) && (name != MARKDOWN || text.lines().all(is_markdown))
        };
        files.extend(read(name).is_some_and(is_ours).then(|| name.into()));
    }

    let stem =
        |index: usize, label: &str| format!("{:02}-{:.LONGEST$}", index + 1, hyphenated(label));
    for (index, view) in report.views.iter().enumerate() {
        let rows = report.results.iter().filter(|row| row.view == view.label).enumerate();
        files.extend(view_files(
            stem(index, &view.label),
            rows.map(|(index, row)| stem(index, &row.label)),
        ));
    }
    let sweeps = report.results.iter().filter_map(|row| row.sweep.as_ref());
    let mut sweeps: Vec<_> =
        sweeps.map(|sweep| format!("sweep {} {}", sweep.view, sweep.key)).collect();
    sweeps.dedup();
    for (sweep, index) in
        sweeps.iter().flat_map(|sweep| (0..2 * sweeps.len()).map(move |index| (sweep, index)))
    {
        let name = |heading| format!("{}.svg", stem(index, &format!("{sweep} {heading}"))).into();
        files.extend::<[PathBuf; 3]>(["Wrong", "RMSE", "Time, ms"].map(name));
    }
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_keeps_the_sign_and_the_end_of_its_label() {
        assert_eq!(file_stem(0, "ship-2, vsm.lod_bias=-1"), "01-ship-2-vsm-lod-bias-minus1");
        let long = file_stem(0, &format!("{}, bias=-0.5", "word ".repeat(40)));
        assert!(long.len() < 70 && long.ends_with("bias-minus0-5"), "{long}");
    }
}
