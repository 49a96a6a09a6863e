//! One journey, `.http` file or page, in one window.

use super::states::state::{Activity, State};
use crate::pipeline::options::Variant;
use crate::sources::pages::opening_script;
use crate::sources::script::Script;
use crate::verdict::unjudged::ComparedFile;

pub struct Job {
    pub script: Script,
    pub variant: Variant,
    pub compared_file: ComparedFile,
    pub source: JobSource,
    /// For a page in another state than its first.
    pub state: Option<State>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum JobSource {
    File,
    PageList,
    Crawl,
}

impl Job {
    pub fn new(script: Script, variant: Variant, compared_file: ComparedFile, source: JobSource) -> Job {
        Job { script, variant, compared_file, source, state: None }
    }

    pub fn id(&self) -> String {
        format!("{}{}", self.script.id, self.variant.suffix)
    }

    pub fn in_state(&self, state: &State) -> Job {
        let script = match state.activity {
            Activity::Loading => self.script.clone(),
            _ => opening_script(&self.script.id[1..]),
        };
        let variant = Variant { window: state.window, ..self.variant.clone() };
        Job {
            script,
            variant,
            compared_file: self.compared_file.clone(),
            source: self.source,
            state: Some(state.clone()),
        }
    }

    /// Its path, if it is a listed or crawled page.
    pub fn page(&self) -> Option<&str> {
        (self.source != JobSource::File).then_some(&self.script.id)
    }
}
