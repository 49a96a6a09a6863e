//! The ends that a reviewer or an agent looks through: the MCP server, tours and the HTML report.

mod client;
mod directing;
mod exploring;
mod limits;
mod report_page;
mod tours;
mod verdicts;
