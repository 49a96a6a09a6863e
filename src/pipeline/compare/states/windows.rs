//! Asks the two sites' style sheets in which windows a page can differ in a way that a desktop and a phone do not show.
//!
//! The causes are the rules that only one site has, the conditional rules for elements that only one site has, and the
//! queries of scripts, if code differs. A cause's rivals are the conditional rules that may override it. A window is worth
//! reading for a cause that holds in it, unless that holds among the same rivals in a window that is read already.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::capture::css::media::{breakpoints, may_hold};
use crate::capture::live::{ElementKind, LiveDocument, PageRule};
use crate::capture::model::Side::{Baseline, Target};
use crate::sources::window::{ColorScheme, Medium, Viewport, Window};
use crate::support::digest::quick_hash;

const NARROWEST: u32 = 320;
const WIDEST: u32 = 2560;
const DARK: Window = Window { color_scheme: ColorScheme::Dark, ..Window::DESKTOP };
const PRINT: Window = Window { medium: Medium::Print, ..Window::DESKTOP };
const DENSE: Window = Window { viewport: Viewport::DENSE, ..Window::DESKTOP };
const DARK_PHONE: Window = Window { color_scheme: ColorScheme::Dark, ..Window::PHONE };

/// The first words of the properties that set a colour.
const COLOURING: [&str; 7] = ["color", "background", "border", "fill", "stroke", "outline", "opacity"];

struct Cause<'a> {
    rule: &'a PageRule,
    rivals: Vec<&'a PageRule>,
    /// For each window that is read and in which it holds: which of its rivals do.
    situations: HashSet<Vec<bool>>,
}

/// Judges each query once.
struct InWindow<'a> {
    window: Window,
    answers: HashMap<&'a str, bool>,
}

impl<'a> InWindow<'a> {
    fn new(window: Window) -> InWindow<'a> {
        InWindow { window, answers: HashMap::new() }
    }

    fn holds(&mut self, rule: &'a PageRule) -> bool {
        rule.media().all(|queries| *self.answers.entry(queries).or_insert_with(|| may_hold(queries, self.window)))
    }

    /// The digests of the causes that are in a new situation here.
    fn reasons(&mut self, causes: &mut [Cause<'a>]) -> Vec<u64> {
        let mut reasons = Vec::new();
        for cause in causes {
            if self.holds(cause.rule) && cause.situations.insert(cause.rivals.iter().map(|it| self.holds(it)).collect())
            {
                reasons.push(cause.rule.digest);
            }
        }
        reasons
    }
}

/// Each with a digest of each reason to read it, which is the same on any page that has that reason.
pub fn other_windows(live: [&LiveDocument; 2]) -> Vec<(Window, Vec<u64>)> {
    let new_kinds = Vec::from_iter(kinds_of_one_site(live));
    let changed = changed_rules(live, &new_kinds);
    let conditional =
        Vec::from_iter(live.iter().flat_map(|side| &side.rules).filter(|rule| rule.media().next().is_some()));
    let cause = |rule| {
        let rivals = conditional.iter().copied().filter(|other| may_override(other, rule)).collect();
        Cause { rule, rivals, situations: HashSet::new() }
    };
    let mut causes = Vec::from_iter(changed.iter().map(cause));
    let laid_out = |window: Window| InWindow::new(window.as_laid_out(live[Target].phone_width));
    laid_out(Window::DESKTOP).reasons(&mut causes);
    // A phone is always read, but stands for a width only if it is that on both sites.
    if live[Baseline].phone_width == live[Target].phone_width {
        laid_out(Window::PHONE).reasons(&mut causes);
    }

    let widths = widths(causes.iter().flat_map(|cause| cause.rivals.iter().copied().chain([cause.rule])));
    let mut windows = Vec::new();
    for window in [DARK, PRINT, DENSE].into_iter().chain(widths).chain([DARK_PHONE]) {
        let mut reasons = laid_out(window).reasons(&mut causes);
        // In the dark, any colour or new element meets another background.
        if window == DARK && has_dark_rules(&conditional) {
            reasons.extend(changed.iter().filter(|rule| sets_a_colour(rule)).map(|rule| rule.digest));
            reasons.extend(new_kinds.iter().map(|(digest, _)| **digest));
        }
        if window == DARK && may_darken_by_script(live) {
            // Rules for classes that the page does not have yet may apply there, to any of its elements.
            let change = live[Baseline].code.change_to(&live[Target].code);
            reasons
                .extend(live.iter().flat_map(|side| side.element_kinds.keys()).map(|kind| quick_hash((kind, change))));
        }
        if window == DENSE {
            let [old, new] = live.map(|side| BTreeSet::from_iter(&side.files_for_a_dense_screen));
            reasons.extend(old.symmetric_difference(&new).map(quick_hash));
            reasons.extend(changed.iter().filter(|rule| rule.source.has_an_image_set).map(|rule| rule.digest));
        }
        let place = format!("{window:?}");
        let reasons = Vec::from_iter(reasons.iter().map(|reason| quick_hash((&place, reason))));
        windows.extend((!reasons.is_empty()).then_some((window, reasons)));
    }
    windows
}

/// Those in which the page's scripts may ask for something else than on a desktop or a phone.
pub fn windows_that_scripts_ask_about(live: &LiveDocument) -> Vec<Window> {
    let rules = Vec::from_iter(live.media_queries.iter().map(|queries| PageRule::standing_for(queries)));
    let answers = |window: Window| {
        let mut window = InWindow::new(window.as_laid_out(live.phone_width));
        Vec::from_iter(rules.iter().map(|rule| window.holds(rule)))
    };
    let mut known = HashSet::from([Window::DESKTOP, Window::PHONE].map(answers));
    [DARK, PRINT, DENSE]
        .into_iter()
        .chain(widths(rules.iter()))
        .chain([DARK_PHONE])
        .filter(|it| known.insert(answers(*it)))
        .collect()
}

fn has_dark_rules(rules: &[&PageRule]) -> bool {
    let [mut dark, mut light] = [DARK, Window::DESKTOP].map(InWindow::new);
    rules.iter().any(|rule| dark.holds(rule) != light.holds(rule))
}

/// A script asks for the colour scheme, and something differs that it may bring into play.
fn may_darken_by_script(live @ [old, new]: [&LiveDocument; 2]) -> bool {
    let asks = live.iter().flat_map(|side| &side.media_queries).any(|queries| queries.contains("prefers-color-scheme"));
    asks && (old.digests.sheets != new.digests.sheets || kinds_of_one_site(live).next().is_some())
}

fn sets_a_colour(rule: &PageRule) -> bool {
    rule.source.properties.iter().any(|name| name.starts_with("--") || COLOURING.contains(&&**name))
}

/// Whether the two set one property, and on elements of one name. A custom property reaches any element.
fn may_override(one: &PageRule, other: &PageRule) -> bool {
    let subjects =
        |rule: &PageRule| Vec::from_iter(rule.source.selectors.iter().map(|selector| selector.names.last().copied()));
    let mut shared = one.source.properties.iter().filter(|name| other.source.properties.contains(name)).peekable();
    shared.peek().is_some()
        && (shared.any(|name| name.starts_with("--"))
            || subjects(one).iter().any(|name| subjects(other).contains(name)))
}

/// Each with its digest.
pub fn kinds_of_one_site(live: [&LiveDocument; 2]) -> impl Iterator<Item = (&u64, &ElementKind)> {
    of_one_site(live.map(|side| &side.element_kinds))
}

fn of_one_site<T>([old, new]: [&HashMap<u64, T>; 2]) -> impl Iterator<Item = (&u64, &T)> {
    [(old, new), (new, old)]
        .into_iter()
        .flat_map(|(one, other)| one.iter().filter(|(digest, _)| !other.contains_key(digest)))
}

fn changed_rules(live @ [old, new]: [&LiveDocument; 2], new_kinds: &[(&u64, &ElementKind)]) -> Vec<PageRule> {
    let [old_digests, new_digests] = live.map(|side| Vec::from_iter(side.rules.iter().map(|rule| rule.digest)));
    // A rule that has only moved may now win or lose, so it counts as changed.
    let edits = similar::capture_diff_slices(similar::Algorithm::Patience, &old_digests, &new_digests);
    let edits = edits.iter().filter(|edit| edit.tag() != similar::DiffTag::Equal);
    let mut causes: Vec<PageRule> = edits
        .flat_map(|edit| old.rules[edit.old_range()].iter().chain(&new.rules[edit.new_range()]))
        .cloned()
        .collect();

    let hidden = of_one_site(live.map(|side| &side.hidden_elements)).flat_map(|(_, names)| names);
    let names: HashSet<&u64> = new_kinds.iter().flat_map(|(_, kind)| &kind.names).chain(hidden).collect();
    let names_a_new_kind =
        |rule: &&PageRule| rule.source.selectors.iter().flat_map(|it| &it.names).any(|name| names.contains(name));
    causes.extend(new.rules.iter().filter(|rule| rule.media().next().is_some()).filter(names_a_new_kind).cloned());
    if (old.digests.scripts, old.digests.sheets) != (new.digests.scripts, new.digests.sheets) {
        causes.extend(live.iter().flat_map(|side| &side.media_queries).map(|queries| PageRule::standing_for(queries)));
    }
    causes
}

/// The narrowest of each range that the rules' breakpoints mark off, where a layout has the least room.
fn widths<'r>(rules: impl Iterator<Item = &'r PageRule>) -> Vec<Window> {
    let queries: HashSet<&String> = rules.flat_map(PageRule::media).collect();
    let edges = queries.into_iter().flat_map(|queries| breakpoints(queries));
    let widths: BTreeSet<u32> =
        edges.flat_map(|edge| [edge.ceil() as u32, edge as u32 + 1]).chain([NARROWEST]).collect();
    let window = |width| Window { viewport: Viewport { width, ..Viewport::DESKTOP }, ..Window::DESKTOP };
    widths.into_iter().filter(|width| (NARROWEST..=WIDEST).contains(width)).map(window).collect()
}
