//! One journey, `.http` file or page, in one window.

use crate::pipeline::options::Variant;
use crate::sources::script::Script;
use crate::verdict::unjudged::ComparedFile;

pub struct Job {
    pub script: Script,
    pub variant: Variant,
    pub compared_file: ComparedFile,
    pub source: JobSource,
}

#[derive(Clone, Copy, PartialEq)]
pub enum JobSource {
    File,
    PageList,
    Crawl,
}

impl Job {
    pub fn id(&self) -> String {
        format!("{}{}", self.script.id, self.variant.suffix)
    }

    /// Its path, if it is a listed or crawled page.
    pub fn page(&self) -> Option<&str> {
        (self.source != JobSource::File).then_some(&self.script.id)
    }
}
