//! Trends, from the `report.json` files of earlier runs.

use std::collections::HashMap;
use std::path::Path;

use jiff::Timestamp;
use serde::Deserialize;

use crate::support::diagnostic::Diagnostic;
use crate::support::error::{Error, Result};
use crate::support::files::read_text;
use crate::verdict::model::{Report, Status, Trend};

/// A journey is flaky if, over this many earlier results and the present one, it turned this often.
/// Breaking and then being fixed is only two turns.
const REMEMBERED_RESULTS: usize = 6;
const FLAKY_TURNS: usize = 3;

/// The little of a [`Report`] that a trend needs.
#[derive(Deserialize)]
struct EarlierRun {
    started: String,
    outcomes: Vec<EarlierOutcome>,
}

#[derive(Deserialize)]
struct EarlierOutcome {
    id: String,
    status: Status,
}

/// Sets each outcome's trend from every `*report*.json` below `folder` whose run began before this one.
pub fn add_trends(report: &mut Report, folder: &Path) -> Result<()> {
    let mut runs = read_runs(folder)?;
    if let Ok(now) = report.started.parse::<Timestamp>() {
        runs.retain(|(started, _)| *started < now);
    }
    runs.sort_by_key(|(started, _)| *started);

    let mut results = HashMap::<_, Vec<_>>::new();
    for outcome in runs.into_iter().flat_map(|(_, outcomes)| outcomes) {
        if outcome.status != Status::Skipped {
            results.entry(outcome.id).or_default().push(outcome.status);
        }
    }
    for outcome in &mut report.outcomes {
        outcome.trend = results.get(&outcome.id).and_then(|earlier| trend(earlier, outcome.status));
    }
    Ok(())
}

fn read_runs(folder: &Path) -> Result<Vec<(Timestamp, Vec<EarlierOutcome>)>> {
    let (mut runs, mut errors) = (Vec::new(), Vec::new());
    for entry in ignore::WalkBuilder::new(folder).standard_filters(false).sort_by_file_path(Path::cmp).build() {
        let entry = entry.map_err(Error::file("read the history in", folder))?;
        let name = entry.file_name().to_string_lossy();
        if !(name.contains("report") && name.ends_with(".json") && entry.path().is_file()) {
            continue;
        }
        let file = entry.path().display().to_string();
        let invalid = |line, cause: String| Diagnostic::new(&file, line, format!("not a journeys report: {cause}"), "");
        let run = serde_json::from_str::<EarlierRun>(&read_text(entry.path(), &file)?)
            .map_err(|error| invalid(error.line(), error.to_string()))
            .and_then(|run| match run.started.parse() {
                Ok(started) => Ok((started, run.outcomes)),
                Err(_) => Err(invalid(1, "\"started\" is not an RFC 3339 time".into())),
            });
        match run {
            Ok(run) => runs.push(run),
            Err(error) => errors.push(error),
        }
    }
    if errors.is_empty() { Ok(runs) } else { Err(errors.into()) }
}

fn trend(earlier: &[Status], now: Status) -> Option<Trend> {
    let recent = &earlier[earlier.len().saturating_sub(REMEMBERED_RESULTS)..];
    let failed: Vec<_> = recent.iter().chain([&now]).map(|status| status.exit_code() != 0).collect();
    let turns = failed.windows(2).filter(|pair| pair[0] != pair[1]).count();
    match failed.as_slice() {
        _ if now == Status::Skipped => None,
        _ if turns >= FLAKY_TURNS || now == Status::Flaky => Some(Trend::Flaky),
        [.., false, true] => Some(Trend::NewlyFailing),
        [.., true, true] => Some(Trend::StillFailing),
        [.., true, false] => Some(Trend::Fixed),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use Status::{Broken, Failed, Passed, Skipped};

    use super::*;
    use crate::support::files::write_output;
    use crate::verdict::model::Outcome;

    fn run(started: &str, status: Status) -> Report {
        let outcomes = vec![Outcome { id: "home".into(), status, ..Outcome::default() }];
        Report { started: started.into(), outcomes, ..Report::default() }
    }

    #[test]
    fn trends() {
        assert_eq!(trend(&[Passed], Passed), None);
        assert_eq!(trend(&[Failed], Skipped), None);
        assert_eq!(trend(&[Passed], Broken), Some(Trend::NewlyFailing));
        assert_eq!(trend(&[Passed, Failed], Failed), Some(Trend::StillFailing));
        assert_eq!(trend(&[Passed, Failed], Passed), Some(Trend::Fixed));
        assert_eq!(trend(&[Passed, Failed, Passed], Failed), Some(Trend::Flaky));
        assert_eq!(trend(&[Failed, Passed, Failed, Passed, Passed, Passed, Passed, Passed, Passed], Passed), None);
    }

    #[test]
    fn orders_runs_by_time_and_leaves_out_skips_and_the_present_run() {
        let folder = tempfile::tempdir().unwrap();
        let mut report = run("2026-03-05T00:00:00Z", Passed);
        for (path, earlier) in [
            (".hidden/deep/report.json", run("2026-03-02T08:00:00Z", Failed)),
            ("b/report.json", run("2026-03-02T09:00:00+02:00", Passed)),
            ("report-3.json", run("2026-03-03T00:00:00Z", Skipped)),
            ("now/report.json", report.clone()),
        ] {
            let text = format!("\u{feff}{}", serde_json::to_string(&earlier).unwrap());
            write_output(&folder.path().join(path), text.as_bytes()).unwrap();
        }
        write_output(&folder.path().join("home.axe.json"), b"[]").unwrap();
        add_trends(&mut report, folder.path()).unwrap();
        assert_eq!(report.outcomes[0].trend, Some(Trend::Fixed));
    }

    #[test]
    fn names_a_missing_folder_and_every_bad_report() {
        let folder = tempfile::tempdir().unwrap();
        let error = |folder: &Path| add_trends(&mut Report::default(), folder).unwrap_err().to_string();
        assert!(error(&folder.path().join("typo")).contains("typo"));
        write_output(&folder.path().join("a-report.json"), b"{\n\"started\":").unwrap();
        write_output(&folder.path().join("b-report.json"), br#"{"started": "noon", "outcomes": []}"#).unwrap();
        let error = error(folder.path());
        assert!(
            error.contains("a-report.json:2: not a journeys report") && error.contains("b-report.json:1"),
            "{error}"
        );
    }
}
