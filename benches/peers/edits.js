// Two sites, each before and after an edit to a few of its pages.

import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { cached, setUp } from "./install.js";
import { everyNthPage, postgresManual } from "./releases.js";

/** @typedef {import("./releases.js").Releases} Releases */

const MATERIAL_VERSION = "9.8.3";
const TEAS = ["Assam", "Ceylon", "Darjeeling", "Gyokuro", "Keemun", "Matcha", "Oolong", "Sencha"];
const TOPICS = ["Growing", "Picking", "Drying", "Storing", "Brewing"];
const SEASONS = ["spring", "summer", "autumn", "winter"];
const NEW_SENTENCE = "This sentence is new.";

/**
 * 90 pages of one release of the PostgreSQL manual, three of which gain a paragraph.
 * @returns {Releases}
 */
export function editedPostgresManual() {
  const manual = postgresManual();
  const [baseline] = manual.folders;
  const pages = everyNthPage(manual, 12).pages.slice(0, 90);
  const edited = [pages[15], pages[45], pages[75]];
  const target = cached("postgresql-manual-edited", (folder) => {
    cpSync(baseline, folder, { recursive: true });
    for (const page of edited) {
      const footer = '<div class="navfooter">';
      const html = readFileSync(join(baseline, page), "utf8");
      writeFileSync(join(folder, page), html.replace(footer, `<p>${NEW_SENTENCE}</p>${footer}`));
    }
  });
  return { title: "PostgreSQL manual", folders: [baseline, target], pages, edited };
}

/**
 * A generated manual, built twice. One page gains a paragraph, which changes the search index that every page loads.
 * @returns {Releases}
 */
export function editedMaterialManual() {
  const chapters = TEAS.flatMap((tea) => TOPICS.map((topic) => ({ tea, topic, path: `${tea}/${topic}`.toLowerCase() })));
  const edited = "keemun/drying";
  const root = cached(`material-${MATERIAL_VERSION}`, (folder) => {
    setUp(folder, "python3", "-m", "venv", "venv");
    setUp(folder, "venv/bin/pip", "install", "--quiet", `mkdocs-material==${MATERIAL_VERSION}`);
    const config = {
      site_name: "The tea manual",
      // Its fonts would come from another host.
      theme: { name: "material", font: false },
      markdown_extensions: ["admonition", "pymdownx.superfences", { toc: { permalink: true } }],
    };
    writeFileSync(join(folder, "mkdocs.yml"), JSON.stringify(config));
    for (const tea of TEAS) mkdirSync(join(folder, "docs", tea.toLowerCase()), { recursive: true });
    writeFileSync(join(folder, "docs/index.md"), "# The tea manual\n\nFrom the bush to the cup.\n");
    for (const { tea, topic, path } of chapters) writeFileSync(join(folder, `docs/${path}.md`), chapter(tea, topic));

    const build = (/** @type {string} */ side) => setUp(folder, "venv/bin/mkdocs", "build", "--quiet", "-d", side);
    build("baseline");
    writeFileSync(join(folder, `docs/${edited}.md`), `\n${NEW_SENTENCE}\n`, { flag: "a" });
    build("target");
  });
  return {
    title: `MkDocs Material ${MATERIAL_VERSION}`,
    folders: [join(root, "baseline"), join(root, "target")],
    pages: ["index.html", ...chapters.map(({ path }) => `${path}/index.html`)],
    edited: [`${edited}/index.html`],
  };
}

/**
 * About three windows of Markdown: prose, tables, code and notes.
 * @param {string} tea
 * @param {string} topic
 */
function chapter(tea, topic) {
  const sections = SEASONS.map(
    (season, index) => `## In ${season}

${topic} ${tea} in ${season} takes about ${tea.length + index} days. Weigh each batch before and after, and write both
figures in the log, so that the next ${season} can be compared with this one. See [the overview](../index.md).

| Batch | Grams | Hours |
|-|-|-|
| First | ${100 * tea.length} | ${topic.length + index} |
| Second | ${120 * tea.length} | ${2 * topic.length + index} |

\`\`\`python
log.add(tea="${tea}", step="${topic}", season="${season}")
\`\`\`

!!! note
    Keep ${tea} away from damp in ${season}.
`,
  );
  return [`# ${topic} ${tea}\n`, ...sections].join("\n");
}
