use super::words::normalize;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::words::{Line, split};
use super::*;

fn words(line: &str) -> Vec<String> {
    match split(line).unwrap() {
        Line::Words(words) => words.into_iter().map(String::from).collect(),
        Line::Directive { .. } => panic!("{line} is a directive"),
    }
}

fn command(line: &str) -> Command {
    parse(line, "a.journey").unwrap().steps.remove(0).command
}

fn expectation(line: &str) -> Expect {
    let Command::Expect(expect) = command(line) else { panic!("{line} is no expect") };
    expect
}

fn errors(text: &str) -> Vec<(usize, String)> {
    parse(text, "a.journey").unwrap_err().into_iter().map(|error| (error.location.line, error.message)).collect()
}

#[test]
fn splits_words_as_a_shell_does() {
    assert_eq!(words("  a\u{a0}b\t#id # note 'x"), ["a", "b", "#id"]);
    assert_eq!(words(r#"x"y z"'\w' "" "\d\"\\" \  a\"#), [r"xy z\w", "", r#"\d"\"#, " ", r"a\"]);
    assert_eq!(words("a[rel='next'] '#' #"), ["a[rel=next]", "#"]);
}

#[test]
fn headings_quote_only_what_needs_it() {
    let journey = parse(r##"fill   "#note" 'say "hi"'"##, "a.journey").unwrap();
    assert_eq!(journey.steps[0].heading, r#"fill #note "say \"hi\"""#);
    assert_eq!(normalize(&["", "#", "a\\b"]), r##""" "#" "a\\b""##);
}

#[test]
fn reads_header_blocks_and_allow_lines_as_saved_on_windows() {
    let text = "\u{feff}allow a.test\r\n #@tags x\r\nopen /\r\nfeature maps !env:prod\r\nallow b.test\r\nback\r\nend\r\nerrors";
    let journey = parse(text, "a.journey").unwrap();
    assert_eq!(journey.metadata.tags, ["x"]);
    assert_eq!(journey.allow.len(), 2);
    assert_eq!((journey.blocks[0].line, journey.blocks[0].conditions.len()), (4, 2));
    let places: Vec<_> = journey.steps.iter().map(|step| (step.line, step.block)).collect();
    assert_eq!(places, [(3, None), (6, Some(0)), (8, None)]);
}

#[test]
fn reports_every_bad_line_in_order() {
    let found = errors("feature maps\nclik a\nopen \"x\n# @tags late\nfeature more\nallow a_ b_\n#note");
    assert_eq!(found.iter().map(|(line, _)| *line).collect::<Vec<_>>(), [1, 2, 3, 4, 5, 6, 6, 7]);
    assert_eq!(found[1].1, "unknown command 'clik'; did you mean \"click\"?");
}

#[test]
fn refuses_with_the_cause() {
    for (line, cause) in [
        ("wait 2147483648", "whole number"),
        ("hover @e7", "is a ref"),
        ("snapshot --compat", "did you mean \"--compact\""),
        ("snapshot --depth=2", "put a space"),
        ("snapshot -ic", "write: snapshot"),
        ("expect visble a", "did you mean \"visible\""),
        ("expect text a ( --regex", "regular expression"),
        ("expect class a b --ignore-case", "does not go with"),
        ("expect --failed request **", "no flag --failed"),
        ("expect request ** --status 500-400", "--status takes"),
        ("expect request ** --larger-than -1kb", "--larger-than takes"),
        ("type a $env:", "names no variable"),
        ("set credentials me letmein", "$env:NAME"),
        ("set viewport 10 10 inf", "above 0"),
        ("set headers '{\"a\": 1}'", "JSON object of strings"),
        (r"screenshot 'a\..\..\b.png'", "stays within"),
        ("upload a C:/b.txt", "stays within"),
        ("checkpoint a/b", "letters, digits"),
        ("checkpoint ..", "letters, digits"),
        ("find label Town --name x", "goes with 'find role'"),
        ("vitals --budget lpc=1", "did you mean \"lcp\""),
        (&"a".repeat(2 << 20), "limit of 1 MB"),
    ] {
        let message = &errors(line)[0].1;
        assert!(message.contains(cause), "{line}: {message}");
    }
}

#[test]
fn find_takes_its_flags_anywhere() {
    let Command::Act(target, action) = command("find --exact role textbox fill --name Town Oslo") else { panic!() };
    assert_eq!(target, Locator::Role { value: "textbox".into(), name: Some("Town".into()), exact: true });
    assert_eq!(action, Action::Fill("Oslo".into()));
    assert!(matches!(
        command("find nth -2 li text"),
        Command::Read(Read::Element(Locator::Nth { index: -2, .. }, ElementRead::Text))
    ));
}

#[test]
fn expect_tells_its_target_from_its_value() {
    let expect = expectation("expect attr find last a href docs --contains --not --timeout 20 --ignore-case");
    assert_eq!((expect.negated, expect.timeout_ms), (true, Some(20)));
    let Matcher::Attribute { target, name, expected } = expect.matcher else { panic!() };
    assert_eq!((target.to_string().as_str(), name.as_str()), ("the last \"a\"", "href"));
    assert_eq!(expected, Some(Expected { text: "docs".into(), comparison: Comparison::Contains, ignore_case: true }));
}

#[test]
fn request_filters_are_normalised() {
    let line = "expect --not request **/api --method put --type XHR,Fetch --status 5xx --larger-than 1.5KB";
    let Matcher::Request(filter) = expectation(line).matcher else { panic!() };
    assert_eq!(filter.method.as_deref(), Some("PUT"));
    assert_eq!(filter.types, ["xhr", "fetch"]);
    assert_eq!((filter.status, filter.larger_than), (Some(500..=599), Some(1536)));
}

#[test]
fn scroll_and_screenshot_have_defaults_and_options() {
    assert!(matches!(command("scroll"), Command::Scroll { dx: 0, dy: 300, within: None }));
    assert!(matches!(command("scroll -s ul left 20"), Command::Scroll { dx: -20, dy: 0, within: Some(_) }));
    let Command::Screenshot(shot) = command("screenshot --outline h1 -f docs/a.png --outline nav") else { panic!() };
    let outlines = vec!["h1".into(), "nav".into()];
    assert_eq!(shot, Screenshot { path: "docs/a.png".into(), area: ScreenshotArea::FullPage, outlines });
}

#[test]
fn viewports_read_as_they_print() {
    let Command::Set(Setting::Device(device)) = command("set device 'pixel 7'") else { panic!() };
    assert_eq!(device.viewport.to_string(), "412x915@2.625");
    assert_eq!("412x915@2.625".parse(), Ok(device.viewport));
    assert_eq!("1280x800".parse(), Ok(Viewport::DESKTOP));
    assert!("0x800".parse::<Viewport>().is_err());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_normalised_command_splits_into_the_same_words(rest in prop::collection::vec("[a#'\"\\\\ \té]{0,5}", 0..5)) {
        let original = [vec!["fill".to_owned()], rest].concat();
        prop_assert_eq!(words(&normalize(&original)), original);
    }

    #[test]
    fn a_line_is_one_step_or_one_error(
        line in "(expect|find|set|wait|network|scroll|vitals)( (text|find|nth|attr|request|--not|--name|-s|-1|9|é|\"))*"
    ) {
        prop_assert_eq!(parse(&line, "a").map_or_else(|errors| errors.len(), |journey| journey.steps.len()), 1);
    }
}
