use std::collections::HashMap;
use std::fs;
use std::io::{Cursor, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use sha2::{Digest, Sha256};
use tempfile::tempdir;

use super::axe::AXE_VERSION;
use super::axe::{cached_or_downloaded, in_node_modules};
use super::browser::BROWSER_VERSION;
use super::browser::install_into;
use super::fetch::fetch;
use super::npm_registry::npm_registry;
use crate::support::files::write_output;

const SCRIPT: &str = "window.axe = {};";

fn script_sha256() -> String {
    hex::encode(Sha256::digest(SCRIPT))
}

/// Serves one file below the returned URL, and counts its downloads.
async fn serve(path: &str, content: Vec<u8>) -> (String, Arc<AtomicUsize>) {
    let downloads = Arc::new(AtomicUsize::new(0));
    let counter = downloads.clone();
    let answer = axum::routing::get(async move || {
        counter.fetch_add(1, Ordering::SeqCst);
        content
    });
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/mirror/", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, axum::Router::new().route(&format!("/mirror/{path}"), answer)).into_future());
    (url, downloads)
}

async fn registry_with(script: &str) -> (String, Arc<AtomicUsize>) {
    let mut package = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast()));
    let mut header = tar::Header::new_gnu();
    header.set_size(script.len() as u64);
    package.append_data(&mut header, "package/axe.min.js", script.as_bytes()).unwrap();
    serve(&format!("axe-core/-/axe-core-{AXE_VERSION}.tgz"), package.into_inner().unwrap().finish().unwrap()).await
}

async fn mirror_with(file: &str) -> (String, Arc<AtomicUsize>) {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = zip::write::SimpleFileOptions::default().unix_permissions(0o755);
    archive.start_file(format!("{file}{}", std::env::consts::EXE_SUFFIX), options).unwrap();
    archive.write_all(b"browser").unwrap();
    let path = format!("{BROWSER_VERSION}/linux64/chrome-headless-shell-linux64.zip");
    serve(&path, archive.finish().unwrap().into_inner()).await
}

#[tokio::test]
async fn axe_is_downloaded_once_and_again_when_the_cache_is_damaged() {
    let (cache, (registry, downloads)) = (tempdir().unwrap(), registry_with(SCRIPT).await);
    let source = async || cached_or_downloaded(cache.path(), &registry, &script_sha256()).await.unwrap();
    assert_eq!([source().await, source().await], [SCRIPT; 2]);
    assert_eq!(downloads.load(Ordering::SeqCst), 1);
    fs::write(cache.path().read_dir().unwrap().next().unwrap().unwrap().path(), "damaged").unwrap();
    assert_eq!(source().await, SCRIPT);
}

#[tokio::test]
async fn another_axe_is_refused_and_not_cached() {
    let (cache, (registry, _)) = (tempdir().unwrap(), registry_with("something else").await);
    let error = cached_or_downloaded(cache.path(), &registry, &script_sha256()).await.unwrap_err();
    assert!(error.to_string().contains("checksum"), "{error}");
    assert_eq!(cache.path().read_dir().unwrap().count(), 0);
}

#[test]
fn a_project_copy_counts_only_with_the_pinned_checksum() {
    let project = tempdir().unwrap();
    let root = project.path().join("site");
    write_output(&root.join("node_modules/axe-core/axe.min.js"), b"older").unwrap();
    assert_eq!(in_node_modules(&root, &script_sha256()), None);
    write_output(&project.path().join("node_modules/axe-core/axe.min.js"), SCRIPT.as_bytes()).unwrap();
    assert_eq!(in_node_modules(&root, &script_sha256()).as_deref(), Some(SCRIPT));
}

#[test]
fn the_registry_setting_follows_the_order_of_npm() {
    let (project, home) = (tempdir().unwrap(), tempdir().unwrap());
    let mut environment = HashMap::from([("TEAM".to_owned(), "web".to_owned())]);
    let registry = |environment: &_| npm_registry(&project.path().join("site"), Some(home.path()), environment);
    fs::write(home.path().join(".npmrc"), "registry=http://user.test/\n@scope:registry=http://scope.test/").unwrap();
    fs::write(project.path().join("package.json"), "{}").unwrap();
    assert_eq!(registry(&environment), "http://user.test/");
    let npmrc = "\u{feff}registry = \"http://project.test/${TEAM}\" ; ours\r\n# registry=http://old.test/\r\n";
    fs::write(project.path().join(".npmrc"), npmrc).unwrap();
    assert_eq!(registry(&environment), "http://project.test/web");
    environment.insert("NPM_CONFIG_REGISTRY".into(), "http://variable.test/".into());
    assert_eq!(registry(&environment), "http://variable.test/");
}

#[tokio::test]
async fn a_failed_download_names_its_cause_and_no_password() {
    let (mirror, _) = serve("large", vec![0; (1 << 20) + 1]).await;
    let missing = fetch(&mirror.replace("//", "//ci:letmein@"), "missing", 1).await.unwrap_err();
    assert_eq!(missing, format!("{mirror}missing: the server answered 404 Not Found"));
    assert!(fetch(&mirror, "large", 1).await.unwrap_err().ends_with("over the limit of 1 MB"));
}

#[tokio::test]
async fn two_installs_at_once_leave_one_browser() {
    let cache = tempdir().unwrap();
    let (mirror, downloads) = mirror_with("chrome-headless-shell-linux64/chrome-headless-shell").await;
    let install = async || install_into(cache.path(), &mirror, "linux64").await.unwrap();
    let (first, second) = tokio::join!(install(), install());
    assert_eq!([&second, &install().await], [&first; 2]);
    assert_eq!(downloads.load(Ordering::SeqCst), 2);
    assert_eq!(cache.path().read_dir().unwrap().count(), 1);
    assert_eq!(fs::read(&first).unwrap(), b"browser");
    assert!(which::which(&first).is_ok(), "the file is executable");
}

#[tokio::test]
async fn an_archive_with_no_browser_leaves_nothing() {
    for file in ["chrome-headless-shell-linux64/readme", "../outside"] {
        let (cache, (mirror, _)) = (tempdir().unwrap(), mirror_with(file).await);
        assert!(install_into(cache.path(), &mirror, "linux64").await.is_err());
        assert_eq!(cache.path().read_dir().unwrap().count(), 0);
    }
}
