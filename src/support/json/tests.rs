use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

#[test]
fn keeps_key_order_and_number_text() {
    let json = Json::parse(r#" {"z": [1.50, -0, 1E400, {}], "\u00e9\n": [], "a": {"b": null}} "#).unwrap();
    assert_eq!(json.compact(), r#"{"z":[1.50,-0,1E400,{}],"é\n":[],"a":{"b":null}}"#);
    assert_eq!(Json::parse(r#"{"a":[true,{}]}"#).unwrap().pretty(), "{\n  \"a\": [\n    true,\n    {}\n  ]\n}");
}

#[test]
fn strings_without_escapes_are_borrowed() {
    assert!(matches!(Json::parse(r#""plain""#), Some(Json::String(Cow::Borrowed("plain")))));
}

#[test]
fn refuses_what_cannot_be_compared_as_a_tree() {
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    let many_keys: String = (0..40).map(|key| format!("\"{key}\":0,")).collect();
    assert!(Json::parse(&nested(256)).is_some());
    let repeated_among_many = format!("{{{many_keys}\"7\":0}}");
    for text in ["", "[1,]", "1 2", "NaN", "01", r#"{"a":1,"\u0061":2}"#, &repeated_among_many, &nested(257)] {
        assert_eq!(Json::parse(text), None, "{text}");
    }
}

#[test]
fn numbers_are_equal_exactly_when_their_values_are() {
    let groups: &[&[&str]] = &[
        &["2", "2.0", "20e-1", "0.02E+2"],
        &["0", "-0", "0.0e9"],
        &["-1200", "-12e2"],
        &["0.1", "1e-1"],
        &["0.10000000000000000001"],
        &["1e29", "100000000000000000000000000000"],
        &["1e31", "10000000000000000000000000000000"],
        &["1e100000000000000000000", "10e99999999999999999999", "0.1e100000000000000000001"],
        &["1e-99999999999999999999", "10e-100000000000000000000"],
    ];
    for (at, group) in groups.iter().enumerate() {
        assert!(group.iter().all(|number| canonical_number(number) == canonical_number(group[0])), "{group:?}");
        assert!(groups[..at].iter().all(|other| canonical_number(other[0]) != canonical_number(group[0])));
    }
}

#[test]
fn selects_by_path() {
    let json = Json::parse(r#"{"id":1,"a b":[{"id":2},{"id":3,"n":{"id":4}}]}"#).unwrap();
    let select = |path| json.select(&parse_path(path).unwrap()).iter().map(|v| v.text()).collect::<Vec<_>>().join(" ");
    assert_eq!(select("$['a b'][*].id"), "2 3");
    assert_eq!(select(r#"$["a b"][1].*"#), r#"3 {"id":4}"#);
    assert_eq!(select("$..id"), "1 2 3 4");
    assert_eq!(select("$.id[0]"), "");
    for path in ["id", "$.", "$..", "$[", "$[-1]", "$[1:2]", "$x", "$[\"a\""] {
        assert!(parse_path(path).is_err(), "{path}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]
    #[test]
    fn any_key_survives_formatting(key in r#"[a*.\[\]"'\\ \né]{0,5}"#) {
        let steps = [PathStep::Key(key.clone()), PathStep::AnyKey, PathStep::Descendant(key), PathStep::Index(3)];
        prop_assert_eq!(parse_path(&format_path(&steps)).unwrap(), steps);
    }
}
