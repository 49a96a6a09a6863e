//! One state of a page: a window, and what is done in it.

use crate::capture::model::Side;
use crate::capture::states::{Control, Gesture};
use crate::sources::states::StateName;
use crate::sources::window::{ColorScheme, Medium, Viewport, Window};

#[derive(Clone)]
pub struct State {
    pub name: StateName,
    pub window: Window,
    pub activity: Activity,
    /// Each on the baseline and on the target.
    pub controls: Vec<[Control; 2]>,
    /// What differs may be the size of an image that only this window takes.
    pub compares_image_sizes: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Activity {
    /// The page is read as it loads.
    Loading,
    /// Each control is operated inside what the one before it opened.
    Opening,
    HoveringAndFocusing,
}

impl State {
    /// In the window that the page is first compared in.
    pub fn at_rest(window: Window) -> State {
        let (name, activity) = (StateName::default(), Activity::Loading);
        State { name, window, activity, controls: Vec::new(), compares_image_sizes: false }
    }

    /// Chrome takes a larger size of an image than it needs, if the tab has had that.
    pub fn may_share_a_tab(&self) -> bool {
        !self.compares_image_sizes && self.window.viewport != Viewport::DENSE
    }

    pub fn in_window(window: Window) -> State {
        let (width, height) = (window.viewport.width, window.viewport.height);
        let mut name = match window.medium {
            Medium::Phone => StateName::new("phone", "on a phone", "set device phone"),
            Medium::Print => StateName::new("print", "in print", "set media print"),
            Medium::Screen if window.viewport == Window::default().viewport => StateName::default(),
            Medium::Screen if window.viewport == Viewport::DENSE => {
                StateName::new("2x", "on a 2x screen", format!("set viewport {width} {height} 2"))
            }
            Medium::Screen => StateName::new(
                &format!("{width}px"),
                &format!("at a width of {width}px"),
                format!("set viewport {width} {height}"),
            ),
        };
        if window.color_scheme == ColorScheme::Dark {
            name = name.then(StateName::new("dark", "in dark mode", "set media dark"));
        }
        State { name, ..State::at_rest(window) }
    }

    pub fn opening(&self, controls: Vec<[Control; 2]>) -> State {
        let mut name = self.name.clone();
        for [control, _] in &controls {
            let (action, doing) = match control.gesture {
                Some(Gesture::Hover) => ("hover", "hovering over"),
                _ => ("click", "after a click on"),
            };
            let (tag, phrase) = (format!("{action} {}", control.headline()), format!("{doing} {}", control.headline()));
            name = name.then(StateName::new(&tag, &phrase, control.journey_line(action)));
        }
        State { name, activity: Activity::Opening, controls, ..self.clone() }
    }

    pub fn hovering_and_focusing(&self, controls: Vec<[Control; 2]>) -> State {
        State { activity: Activity::HoveringAndFocusing, controls, ..self.clone() }
    }

    pub fn controls_on(&self, side: Side) -> Vec<Control> {
        self.controls.iter().map(|pair| pair[side].clone()).collect()
    }
}
