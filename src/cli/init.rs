//! `journeys init`.

use std::path::Path;

use super::say;
use crate::sources::config::SiteUrl;
use crate::sources::project::CONFIG_FILE;
use crate::support::error::{Error, Result};
use crate::support::files::write_atomically;

const PROD_PLACEHOLDER: &str = "http://localhost:3000/";
const EDGE_PLACEHOLDER: &str = "http://localhost:3001/";

/// Writes the files that are missing, and changes none that exist.
pub fn init(folder: &Path, sites: [Option<String>; 2]) -> Result<()> {
    let [baseline, target] = &sites;
    let prod = site_line(baseline.as_deref().unwrap_or(PROD_PLACEHOLDER))?;
    let edge = site_line(target.as_deref().unwrap_or(EDGE_PLACEHOLDER))?;
    let config = format!(
        "# A screenshot that differs fails the run. With \"report\", it is only listed.\nimage-diff = \"fail\"\n\n\
         # A site has a url, or the path of a folder to serve.\n\n[sites.prod]\n{prod}\n\n[sites.edge]\n{edge}\n\
         # credentials = {{ user = \"ci\", password = \"$env:EDGE_PASSWORD\" }}\n"
    );
    let workflow = include_str!("templates/workflow.yml").replace("VERSION", env!("CARGO_PKG_VERSION"));
    let files = [
        (CONFIG_FILE, config.as_str()),
        ("journeys/compare/home.journey", include_str!("templates/home.journey")),
        (".github/workflows/journeys.yml", &workflow),
    ];
    for (name, content) in files {
        let path = folder.join(name);
        if path.symlink_metadata().is_ok() {
            say(&format!("kept {name}"));
        } else {
            write_atomically(&path, content.as_bytes())?;
            say(&format!("wrote {name}"));
        }
    }
    let first = if sites.iter().all(Option::is_some) {
        String::new()
    } else {
        format!("name your two sites in {CONFIG_FILE}, and ")
    };
    say(&format!("Next, {first}run `journeys compare`. Add --crawl for every page."));
    say("For the workflow, set the Actions variable JOURNEYS_REPOSITORY to the Git URL that you got journeys from.");
    Ok(())
}

fn site_line(site: &str) -> Result<String> {
    let key = match site.parse::<SiteUrl>() {
        Ok(SiteUrl(url)) if url.password().is_some() => {
            return Err(Error::Usage(format!(
                "a password does not belong in {CONFIG_FILE}: leave it out of the URL, and set credentials there"
            )));
        }
        Ok(_) => "url",
        Err(message) if site.contains("://") => {
            // The URL is not repeated, as it may hold a password.
            return Err(Error::Usage(format!("a site's URL is not valid: {message}")));
        }
        Err(_) if looks_like_a_host(site) => {
            return Err(Error::Usage(format!(
                "for a URL, write http://{site} or https://{site}; for a folder, ./{site}"
            )));
        }
        Err(_) => "path",
    };
    Ok(format!("{key} = {}", toml::Value::from(site)))
}

/// A folder need not exist yet, as a build may make it.
fn looks_like_a_host(site: &str) -> bool {
    let first = site.split('/').next().unwrap_or_default();
    first.contains(['.', ':']) && !first.starts_with('.') && !Path::new(site).exists()
}
