//! Pairs the controls of the two sites, and picks those that are worth operating, hovering or focusing.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::state::State;
use super::windows::kinds_of_one_site;
use crate::capture::live::{LiveDocument, PageRule};
use crate::capture::model::Side::{Baseline, Target};
use crate::capture::model::{Capture, Note};
use crate::capture::states::{Control, Gesture};
use crate::sources::window::Medium;
use crate::support::digest::quick_hash;

/// A page as it loaded in one window, on both sites.
pub struct View {
    pub state: State,
    pub live: [Arc<LiveDocument>; 2],
    controls: Vec<[Control; 2]>,
    /// Digests of what differs out of sight, if anything does.
    unseen_markup_change: Option<u64>,
    unseen_file_change: Option<u64>,
}

#[derive(Clone)]
pub struct Wish {
    /// Of the control, its window, and all that differs between the sites and can bear on it.
    pub key: u64,
    /// An index among the page's views.
    pub view: usize,
    pub kind: WishKind,
    pub controls: [Control; 2],
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum WishKind {
    Open,
    Looks,
}

/// Whether it is wired alike on both sites, and how many of its kind come before it.
type Rank = (bool, usize);

impl View {
    pub fn of(state: State, [old, new]: &[Arc<Capture>; 2]) -> Option<View> {
        Some(View {
            state,
            live: [old.live.clone()?, new.live.clone()?],
            controls: pair(&old.controls, &new.controls),
            unseen_markup_change: old.unseen.markup.change_to(&new.unseen.markup),
            unseen_file_change: old.unseen.file_change(&new.unseen),
        })
    }

    fn is_just_wider_or_narrower_than(&self, other: &View) -> bool {
        self.state.window.medium == other.state.window.medium
            && self.state.window.viewport != other.state.window.viewport
    }

    /// The controls that may open something else on the two sites, each with a digest of all that bears on that.
    ///
    /// Controls of one kind that are wired alike work by the same code. Each is opened once. Where only the window or
    /// the page's own scripts are other than they were then, the first of the kind stands for the rest.
    fn to_open(&self, at_rest: Option<&View>) -> Vec<(Rank, u64, &[Control; 2])> {
        let shown_at_rest: HashSet<_> =
            at_rest.iter().flat_map(|view| &view.controls).map(|[it, _]| it.identity()).collect();
        let is_another_width = at_rest.is_some_and(|at_rest| self.is_just_wider_or_narrower_than(at_rest));
        let (code_change, markup_change) = (self.code_change(), self.markup_change());
        let (mut wanted, mut of_each_kind) = (Vec::new(), HashMap::<u64, usize>::new());
        for controls @ [old, new] in self.controls.iter().filter(|[old, _]| old.gesture.is_some()) {
            let rewiring = old.wiring.change_to(&new.wiring);
            let earlier = *of_each_kind.entry(old.kind).and_modify(|earlier| *earlier += 1).or_default();
            let is_first_seen_here = !shown_at_rest.contains(&old.identity());
            if !is_first_seen_here && (earlier > 0 || is_another_width) {
                continue;
            }
            let name = (&old.role, &old.name, Some(&old.label).filter(|_| old.name.is_empty()));
            let unseen_markup_change = self.unseen_markup_change.filter(|_| !old.has_known_panel);
            let changes = [rewiring, markup_change, unseen_markup_change, self.unseen_file_change];
            let digest = if code_change.is_some() || changes.iter().any(Option::is_some) {
                let own_code = code_change.filter(|_| is_first_seen_here && (earlier == 0 || old.content != 0));
                quick_hash((name, old.content, own_code, changes))
            } else if self.has_other_data() {
                // Each of the template's controls is tried once for the site, and each kind of the others.
                quick_hash((old.kind, Some(name).filter(|_| old.content == 0)))
            } else {
                continue;
            };
            wanted.push(((rewiring.is_none(), earlier), digest, controls));
        }
        wanted
    }

    /// `None` if the scripts and style sheets are the same.
    fn code_change(&self) -> Option<u64> {
        let [old, new] = &self.live;
        let differs = (old.digests.scripts, old.digests.sheets) != (new.digests.scripts, new.digests.sheets);
        differs.then(|| old.code.change_to(&new.code))
    }

    /// Fetched, or in attributes. Much of it differs on every page, and shows nowhere.
    fn has_other_data(&self) -> bool {
        let [old, new] = self.live.each_ref().map(|live| (live.digests.data, live.digests.wiring));
        old != new
    }

    /// Of the rules for those two states, and for outlines, that apply on one site only.
    fn hover_and_focus_change(&self) -> u64 {
        let is_for_a_state = |rule: &&PageRule| {
            let names_one =
                rule.source.selectors.iter().any(|it| it.text.contains(":hover") || it.text.contains(":focus"));
            names_one || rule.source.properties.iter().any(|name| name == "outline")
        };
        let [old, new] = self
            .live
            .each_ref()
            .map(|live| BTreeSet::from_iter(live.rules.iter().filter(is_for_a_state).map(|it| it.digest)));
        quick_hash(Vec::from_iter(old.symmetric_difference(&new)))
    }

    /// `None` if both sites have the same kinds of element. Far from a control, only those that can cover it count.
    fn markup_change(&self) -> Option<u64> {
        let kinds = Vec::from_iter(kinds_of_one_site([&self.live[Baseline], &self.live[Target]]));
        let stacked = kinds.iter().filter(|(_, kind)| kind.is_stacked).map(|(digest, _)| digest);
        (!kinds.is_empty()).then(|| quick_hash(BTreeSet::from_iter(stacked)))
    }
}

/// By role and name. A control that discloses something and was renamed is known by its tag and classes.
pub fn pair(old: &[Control], new: &[Control]) -> Vec<[Control; 2]> {
    let mut unpaired: HashMap<_, &Control> = new.iter().map(|control| (control.identity(), control)).collect();
    let partners = Vec::from_iter(old.iter().map(|control| unpaired.remove(&control.identity())));
    let mut renamed = Vec::from_iter(new.iter().filter(|control| unpaired.contains_key(&control.identity())));
    let mut pairs = Vec::new();
    for (control, partner) in old.iter().zip(partners) {
        let is_in_its_place = |other: &&Control| other.label == control.label || other.selector == control.selector;
        let mut by_place =
            || Some(renamed.remove(renamed.iter().position(|it| it.gesture.is_some() && is_in_its_place(it))?));
        // What was a control by a style rule alone is none once that rule is gone, and is there all the same.
        let as_it_was = || {
            let is_bare = !matches!(&*control.role, "button" | "link" | "tab");
            is_bare.then(|| control.clone().without_wiring())
        };
        let by_gesture = |_| by_place().cloned().or_else(as_it_was);
        let Some(partner) = &partner.cloned().or_else(|| control.gesture.and_then(by_gesture)) else {
            continue;
        };
        let with_gesture = |own: &Control, other: &Control| own.clone().with_gesture(own.gesture.or(other.gesture));
        pairs.push([with_gesture(control, partner), with_gesture(partner, control)]);
    }
    pairs
}

/// Whether both controls disclose something, and operating them changes nothing.
pub fn may_be_opened(controls: &[Control; 2], medium: Medium) -> bool {
    controls.iter().all(|control| control.may_be_opened(medium))
}

/// Those most likely to differ come first. The first view is the page at rest.
pub fn of(views: &[View], notes: &mut Vec<Note>) -> Vec<Wish> {
    let (mut ranked, mut may_act) = (Vec::new(), BTreeSet::new());
    for (index, view) in views.iter().enumerate().filter(|(_, view)| view.state.window.medium != Medium::Print) {
        let window = format!("{:?}", view.state.window);
        let mut wish = |rank: Rank, kind: WishKind, digest: u64, controls: &[Control; 2]| {
            ranked.push((
                rank,
                Wish { key: quick_hash((kind, &window, digest)), view: index, kind, controls: controls.clone() },
            ));
        };
        for (rank, digest, controls) in view.to_open(Some(&views[0]).filter(|_| index > 0)) {
            if may_be_opened(controls, view.state.window.medium) {
                wish(rank, WishKind::Open, digest, controls);
            } else if controls[Baseline].gesture == Some(Gesture::Click) {
                may_act.insert(controls[Baseline].headline());
            }
        }
        let has_a_mouse = view.state.window.medium == Medium::Screen && !view.is_just_wider_or_narrower_than(&views[0]);
        let (code_change, hover_and_focus_change) = (view.code_change(), view.hover_and_focus_change());
        for controls @ [old, new] in view.controls.iter().filter(|_| has_a_mouse) {
            if code_change.is_some() || old.kind != new.kind {
                let digest = quick_hash((old.kind, new.kind, hover_and_focus_change));
                wish((old.kind == new.kind, 0), WishKind::Looks, digest, controls);
            }
        }
    }
    notes.extend(Note::naming("what these open, as they may change something", may_act));
    ranked.sort_by_key(|(rank, _)| *rank);
    let mut keys = HashSet::new();
    ranked.into_iter().map(|(_, wish)| wish).filter(|wish| keys.insert(wish.key)).collect()
}
