use std::collections::HashSet;

use crate::archive::Traffic;
use crate::sources::site::{Credentials, Site};

/// What one tab may do.
pub struct RequestPolicy {
    pub site: Site,
    /// The site that this one is compared with. Landing there would compare it with itself.
    pub other: Option<Site>,
    pub off_site: OffSite,
    pub traffic: Traffic,
    pub is_offline: bool,
    /// A write that is stopped fails nothing.
    pub is_exploring: bool,
    /// The main frame may load no other document.
    pub must_stay: bool,
    /// From `set headers`.
    pub headers: Vec<(String, String)>,
    /// From `set credentials`.
    pub credentials: Option<Credentials>,
    /// Requests whose challenge was answered once; a second means that the password is wrong.
    pub(super) challenged: HashSet<String>,
    /// The paths that the latest navigation has been redirected through.
    pub(super) paths_in_chain: HashSet<String>,
}

/// What it means when the page goes to a host that is not the site's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OffSite {
    /// It is an error of the page.
    Fails,
    /// It is an error that means that the site cannot be read.
    IsBroken,
    /// The page stays where it is, and the destination is noted.
    IsRecorded,
    /// It may, as a popup that signs in elsewhere does.
    IsAllowed,
}

impl RequestPolicy {
    /// As against a listed or crawled page.
    pub fn is_a_journey(&self) -> bool {
        self.off_site != OffSite::IsRecorded
    }

    pub fn for_a_popup(&self) -> RequestPolicy {
        let (headers, credentials) = (self.headers.clone(), self.credentials.clone());
        RequestPolicy {
            headers,
            credentials,
            traffic: self.traffic.clone(),
            ..RequestPolicy::new(self.site.clone(), None, OffSite::IsAllowed)
        }
    }

    pub fn new(site: Site, other: Option<Site>, off_site: OffSite) -> RequestPolicy {
        RequestPolicy {
            site,
            other,
            off_site,
            traffic: Traffic::Live,
            is_offline: false,
            is_exploring: false,
            must_stay: false,
            headers: Vec::new(),
            credentials: None,
            challenged: HashSet::new(),
            paths_in_chain: HashSet::new(),
        }
    }
}
