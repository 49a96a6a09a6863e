//! Stops each page at the cheapest reading that proves it the same on both sites.
//!
//! 1. [`Proof::SameFiles`]: it runs no script, and the sites serve the same bytes. No browser is needed.
//! 2. [`Proof::SameMarkup`]: the same, but for values that are never drawn. The browser only parses it.
//! 3. [`Proof::SameDocument`]: once it has loaded, the live documents have the same digests.
//! 4. [`Proof::SameStyles`]: the same, although the style sheets differ, as no rule that differs can apply to it.
//! 5. Otherwise it is drawn.
//!
//! A page that is not drawn still has its facts read, and its tree too if anything differs that a tree can show.

use std::cell::{Cell, OnceCell};

use crate::capture::live::Digests;
use crate::capture::model::Capture;
use crate::capture::plan::Reads;
use crate::verdict::model::Proof;

/// How many pages may be fetched in vain before one is proved the same by its files.
const FIRST_MISSES: i32 = 4;
/// A page that is proved so saves more time than this many that are not have cost.
const MISSES_PAID_BY_A_PROOF: i32 = 4;

/// Decides what is read of a page, from its live documents.
#[derive(Clone, Copy)]
pub struct Ladder {
    pub draws_all: bool,
    pub explores: bool,
    /// Also a page that differs only in the data that it has fetched.
    pub explores_data: bool,
    /// For another window: the digests of the page in its first.
    pub at_rest: Option<[Digests; 2]>,
}

impl Ladder {
    /// For a reading that compares no other state, and needs nothing proved.
    pub const NONE: Ladder = Ladder { draws_all: true, explores: false, explores_data: false, at_rest: None };

    /// What is read where nothing is proved.
    pub fn most(&self) -> Reads {
        let scrolling = self.draws_all || self.at_rest.is_none_or(|both| both.iter().any(|it| it.grows_by_scrolling));
        Reads { scrolling, live: true, tree: true, screenshot: true, harm: self.explores, controls: self.explores }
    }

    pub fn reads_for(&self, digests: Option<[Digests; 2]>) -> Reads {
        let Some([old, new]) = digests.filter(|_| !self.draws_all) else { return self.most() };
        if self.at_rest.is_some_and(|[was, is]| look_the_same([was, old]) && look_the_same([is, new])) {
            // Neither site makes anything of this window.
            return Reads { tree: false, screenshot: false, harm: false, controls: false, ..self.most() };
        }
        let (screenshot, tree) = match self.at_rest {
            // Content that was drawn at rest can only wrap in another way here, and harm tells what comes of that.
            Some(at_rest @ [was, is]) if differ_only_in_content([old, new], at_rest) => {
                let has_same_words = new.text.wrapping_sub(old.text) == is.text.wrapping_sub(was.text);
                let has_other_tree = !read_the_same([was, old]) || !read_the_same([is, new]);
                (false, has_other_tree && (!has_same_words || old.structure != new.structure))
            }
            Some(_) => (!look_the_same([old, new]), !look_the_same([old, new])),
            None => {
                let may_read_differently = (old.wiring, old.semantics) != (new.wiring, new.semantics);
                // Only its picture tells whether a page with no words is blank.
                let is_drawn = !look_the_same([old, new]) || old.is_wordless;
                (is_drawn, is_drawn || may_read_differently || old.may_be_placeholder)
            }
        };
        let harm = self.explores && (drawn_part(old) != drawn_part(new) || old.wiring != new.wiring);
        let may_differ = may_differ_in_other_states([old, new]) || (self.explores_data && old.data != new.data);
        Reads { tree, screenshot, harm, controls: self.explores && may_differ, ..self.most() }
    }
}

pub fn digests_of(captures: [&Capture; 2]) -> Option<[Digests; 2]> {
    let [old, new] = captures.map(|capture| capture.digests);
    Some([old?, new?])
}

/// For captures whose screenshots were left out.
pub fn proof_of(captures: [&Capture; 2]) -> Option<Proof> {
    let [old, new] = digests_of(captures).filter(|_| captures.iter().all(|capture| !capture.reads.screenshot))?;
    Some(if old.sheets == new.sheets { Proof::SameDocument } else { Proof::SameStyles })
}

/// Leaves aside the data that they have fetched.
pub fn may_differ_in_other_states([old, new]: [Digests; 2]) -> bool {
    let parts = |it: Digests| [it.structure, it.text, it.sheets, it.scripts, it.wiring, it.unloaded_files];
    parts(old) != parts(new)
}

fn drawn_part(digests: Digests) -> [u64; 4] {
    [digests.structure, digests.text, digests.layout, digests.active_rules]
}

fn look_the_same([old, new]: [Digests; 2]) -> bool {
    !old.is_opaque && !new.is_opaque && drawn_part(old) == drawn_part(new)
}

fn read_the_same([old, new]: [Digests; 2]) -> bool {
    let in_a_tree = |it: Digests| [it.structure, it.text, it.shown, it.wiring, it.semantics];
    !old.is_opaque && !new.is_opaque && in_a_tree(old) == in_a_tree(new)
}

/// In words, or in more or fewer of the elements that both have, as they did `at_rest`. What is opaque is drawn by
/// scripts, so it needs drawing again only where those differ.
fn differ_only_in_content([old, new]: [Digests; 2], [was, is]: [Digests; 2]) -> bool {
    let has_other_code = (old.scripts, old.sheets) != (new.scripts, new.sheets);
    let is_built_alike =
        old.structure == new.structure || (was.structure != is.structure && old.building_blocks == new.building_blocks);
    is_built_alike && old.active_rules == new.active_rules && !((old.is_opaque || new.is_opaque) && has_other_code)
}

/// Whether fetching a page before the browser does is worth it. A page that is not proved so is asked for twice, so
/// this begins only once the browser has seen that both sites serve plain files, and ends if it seldom succeeds.
pub struct FileProofs {
    serve_plain_files: Cell<bool>,
    misses_left: Cell<i32>,
    /// Of the first page that the browser has read.
    first_words: OnceCell<u64>,
    has_pages_with_other_words: Cell<bool>,
}

impl FileProofs {
    pub fn new() -> FileProofs {
        FileProofs {
            serve_plain_files: Cell::new(false),
            misses_left: Cell::new(FIRST_MISSES),
            first_words: OnceCell::new(),
            has_pages_with_other_words: Cell::new(false),
        }
    }

    /// Until then, the site may have one short page for every address, which the verdict has to say.
    pub fn has_pages_with_other_words(&self) -> bool {
        self.has_pages_with_other_words.get()
    }

    pub fn are_worth_trying(&self) -> bool {
        self.serve_plain_files.get() && self.misses_left.get() > 0
    }

    pub fn note_attempt(&self, is_proved: bool) {
        self.misses_left.update(|left| left + if is_proved { MISSES_PAID_BY_A_PROOF } else { -1 });
    }

    /// For a page that the browser has read.
    pub fn note_reading(&self, captures: [&Capture; 2]) {
        if digests_of(captures).is_some_and(|[_, new]| *self.first_words.get_or_init(|| new.text) != new.text) {
            self.has_pages_with_other_words.set(true);
        }
        if captures.iter().all(|capture| capture.is_inert && capture.is_a_file) {
            self.serve_plain_files.set(true);
            // Unchanged pages may follow a run of changed ones.
            if digests_of(captures).is_some_and(|[old, new]| old == new) {
                self.misses_left.update(|left| left.max(1));
            }
        }
    }
}
