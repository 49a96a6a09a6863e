//! Rules that the index finds by a piece of their text.

use super::*;

#[test]
fn a_pattern_is_found_by_its_plain_text_wherever_the_rule_has_it() {
    check(
        snapshot("navigation 'Shop'(link 'Cart')"),
        snapshot("navigation 'Shop'(link 'Bag'; listitem(link 'Winter gifts'))"),
        &[
            ("ignore navigation /^Sh.p$/", PASS),
            ("changed link /(?i)^bAG/; added navigation /Shop|Store/ listitem containing /gifts$/", PASS),
            ("changed link /^Ca/ -> /ag$/; added link /(Summer )?Winter(?! sale)/", PASS),
            ("changed link /^bag/; added link /Summer|Spring/", (2, 2)),
        ],
    );
}
