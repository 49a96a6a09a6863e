//! Users' rule files hold these digests, so what goes into them is a stored format and never changes.
//! The digests of screenshots are held by the files in `tests/released`.

use super::super::select::stored_node_digest;
use super::*;
use crate::diff::tests::tree;

#[test]
fn a_subtree_goes_by_the_sha_256_of_its_outline() {
    let outline = "- list \"Teas\"\n  - link \"A \\\"b\\\"\" [level=2, selected]\n  - textbox: 3\n";
    let node = &tree(r"list 'Teas'(link 'A \'b\'' [level=2, selected]; textbox: 3)")[0];
    assert_eq!(node.outline(), outline);
    assert_eq!(stored_node_digest(node), "5709f945905ba4be");
}

#[test]
fn a_value_goes_by_the_sha_256_of_its_text_or_of_its_compact_json() {
    check(console(""), console("Sencha"), &[("added text sha256:b26220361863aa13", PASS)]);
    check(json("{}"), json(r#"{"a": {"b": [1, "c"]}}"#), &[("added body $.a = sha256:41c72e19b06ca334", PASS)]);
    check(json("{}"), json(r#"{"a": "c"}"#), &[("added body $.a = sha256:879923da020d1533", PASS)]);
}

#[test]
fn a_batch_goes_by_the_sha_256_of_its_verbs_subjects_and_values_each_after_its_length() {
    // Of `5:added11:- link "A"\n0:0:`.
    check(snapshot("main"), snapshot("main(link 'A')"), &[("added link (once as sha256:b89031a2a99edd0b)", PASS)]);
}
