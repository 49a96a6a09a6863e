//! `journeys mcp`.

pub async fn serve(
    _: &crate::sources::project::Project,
    _: &crate::pipeline::options::RunOptions,
    _: Option<&std::path::Path>,
) -> crate::Result<u8> {
    Err(crate::Error::Usage("not built yet".into()))
}
