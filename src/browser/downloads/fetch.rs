use std::error::Error;
use std::fs::File;
use std::io::{Seek, Write};
use std::time::Duration;

use url::Url;

use crate::support::http_client::client_builder;
use crate::support::wording::root_cause;

const SILENCE_LIMIT: Duration = Duration::from_secs(60);

/// Downloads `path` below `base` into a file with no name. The error leaves out any password in `base`.
pub(super) async fn fetch(base: &str, path: &str, limit_mb: usize) -> Result<File, String> {
    let mut url = Url::parse(&format!("{}/{path}", base.trim_end_matches('/')))
        .map_err(|error| format!("the address to download from is not a URL: {error}"))?;
    save(url.clone(), limit_mb).await.map_err(|error| {
        let _ = (url.set_password(None), url.set_username(""));
        format!("{url}: {}", root_cause(error.as_ref()))
    })
}

async fn save(url: Url, limit_mb: usize) -> Result<File, Box<dyn Error + Send + Sync>> {
    let mut response = client_builder().read_timeout(SILENCE_LIMIT).build()?.get(url).send().await?;
    if !response.status().is_success() {
        return Err(format!("the server answered {}", response.status()).into());
    }
    let mut file = tempfile::tempfile()?;
    let mut size = 0;
    while let Some(chunk) = response.chunk().await? {
        size += chunk.len();
        if size > limit_mb << 20 {
            return Err(format!("the file is over the limit of {limit_mb} MB").into());
        }
        file.write_all(&chunk)?;
    }
    file.rewind()?;
    Ok(file)
}
