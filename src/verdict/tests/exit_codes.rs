use super::*;
use crate::verdict::model::Status;

fn with_status(path: &str, status: Status) -> UnjudgedResult {
    let mut result = unchanged(path);
    result.outcome.status = status;
    result
}

#[test]
fn the_worst_result_sets_the_exit_code() {
    for (status, code) in [(Status::Skipped, 0), (Status::Flaky, 0), (Status::Blocked, 1), (Status::Broken, 3)] {
        assert_eq!(judge(&run_of([unchanged("/a"), with_status("/b", status)]), "").exit_code, code, "{status:?}");
    }
    assert_eq!(judge(&run_of([lost_buttons("/a", 1), with_status("/b", Status::Broken)]), "").exit_code, 3);
}

#[test]
fn a_difference_fails_unless_it_is_explained_or_noise() {
    let mut run = run_of([lost_buttons("/a", 1)]);
    let report = judge(&run, "");
    assert_eq!((report.exit_code, report.outcomes[0].status), (1, Status::Failed));
    assert_eq!(judge(&run, "removed button").exit_code, 0);
    run.results[0].differences[0].noise_reason = Some("it comes and goes".into());
    assert_eq!(judge(&run, "").exit_code, 0);
}

#[test]
fn a_run_that_compared_nothing_does_not_pass() {
    let skipped = || run_of([with_status("/a", Status::Skipped)]);
    assert_eq!(judge(&skipped(), "").exit_code, 1);
    assert_eq!(judge(&UnjudgedRun { may_skip_everything: true, ..skipped() }, "").exit_code, 0);
    let unsound = UnjudgedRun { problems: vec!["shard 2/2 is missing".into()], ..run_of([unchanged("/a")]) };
    assert_eq!(judge(&unsound, "").exit_code, 3);
}
