//! A control that a visitor can see, and whether it is safe to operate.

use serde::{Deserialize, Serialize};
use url::Url;

use super::markup_facts::MarkupFacts;
use crate::capture::links::{is_named_like_an_action, may_act};
use crate::capture::model::{Link, Node};
use crate::sources::window::Medium;
use crate::support::addresses::signs_out;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Gesture {
    Click,
    Hover,
}

/// See `listControls` in `controls.js`. Another load of the page finds it again by the first three fields.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Control {
    pub role: String,
    pub name: String,
    /// Among those with its role and name, from 0.
    pub nth: usize,
    /// How it discloses something, if there is a sign that it does.
    pub gesture: Option<Gesture>,
    /// The roles of those around it, from the outside in.
    pub landmarks: Vec<String>,
    /// Its tag with its id or classes.
    pub label: String,
    /// The same for controls that are styled alike.
    pub kind: u64,
    /// For a journey; only where there is a gesture.
    pub selector: String,
    /// The markup and listeners that bear on what it opens.
    #[serde(skip_serializing)]
    pub wiring: MarkupFacts,
    /// Its markup tells what it opens.
    pub has_known_panel: bool,
    /// A digest of what it opens, or 0 if it is part of the site's template.
    pub content: u64,
    /// The address that a click would go to.
    link: Option<String>,
    /// It submits a form, or its markup says that it sends a request.
    acts: bool,
}

impl Control {
    pub fn identity(&self) -> (&str, &str, usize) {
        (&self.role, &self.name, self.nth)
    }

    pub fn with_gesture(self, gesture: Option<Gesture>) -> Control {
        Control { gesture, ..self }
    }

    pub fn without_wiring(self) -> Control {
        Control { wiring: MarkupFacts::default(), ..self }
    }

    /// Whether it discloses something, and operating it changes nothing.
    pub fn may_be_opened(&self, medium: Medium) -> bool {
        self.gesture
            .is_some_and(|gesture| (gesture, medium) != (Gesture::Hover, Medium::Phone) && self.is_safe_for(gesture))
    }

    pub fn is_safe_for(&self, gesture: Gesture) -> bool {
        match gesture {
            Gesture::Click => {
                self.link.is_none() && !self.acts && !is_named_like_an_action(&self.name) && !signs_out(&self.label)
            }
            // Some pages fetch a link's page as soon as the mouse is on it.
            Gesture::Hover => self.link.as_ref().is_none_or(|address| {
                let link = Link { text: self.name.clone(), acts: self.acts, ..Link::default() };
                Url::parse(address).is_ok_and(|url| !may_act(&url, &link, true))
            }),
        }
    }

    /// `button "Menu"`, or `button.burger` if it has no name.
    pub fn headline(&self) -> String {
        if self.name.is_empty() { self.label.clone() } else { Node::new(&self.role, &self.name).headline() }
    }

    /// As a field of a capture, with `value`.
    pub fn field(&self, value: &str) -> Node {
        super::inspection::field(&self.role, &self.name, &self.label, &self.landmarks).with_value(value)
    }

    /// The step of a journey that does `action`, such as `click`, to it.
    pub fn journey_line(&self, action: &str) -> String {
        let has_plain_name = !self.name.is_empty() && !self.name.contains(['"', '\\', '$']) && self.nth == 0;
        let has_aria_role = matches!(&*self.role, "button" | "link" | "tab" | "menuitem" | "combobox" | "textbox");
        match (has_plain_name && has_aria_role, &*self.selector) {
            (true, _) => format!("find role {} {action} --name \"{}\"", self.role, self.name),
            (false, "") => format!("{action} \"{}\"", self.label),
            (false, selector) => format!("{action} \"{selector}\""),
        }
    }
}
