// Writes the commands and menus of package.json from src/commands/table.ts.
// With --check it only fails if they are out of date.
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { compileFunction } from "node:vm";
import { buildSync } from "esbuild";

function loadTable() {
  const entry = fileURLToPath(new URL("../src/commands/table.ts", import.meta.url));
  const { outputFiles } = buildSync({ entryPoints: [entry], bundle: true, platform: "node", external: ["vscode"], write: false });
  const module = {};
  // No command runs here, so the table needs nothing of VS Code.
  const require = (name) => (name === "vscode" ? {} : createRequire(import.meta.url)(name));
  compileFunction(outputFiles[0].text, ["module", "require"])(module, require);
  return module.exports;
}

function contributions({ commands: table, commandId }) {
  const groups = [...new Set(Object.values(table).map(({ group }) => group))];
  const commands = [];
  const titles = [];
  const rows = [];
  for (const [name, { title, icon, view, row, group }] of Object.entries(table)) {
    const command = commandId(name);
    const order = commands.push({ command, title, category: "Tyba", icon: icon && `$(${icon})` });
    const section = `${groups.indexOf(group)}_${group ?? "other"}@${order}`;
    if (view) titles.push({ command, when: `view == tybaSidecar.${view}`, group: icon ? `navigation@${order}` : section });
    if (!row) continue;
    const when = `view ${view ? `== tybaSidecar.${view}` : "=~ /^tybaSidecar/"} && viewItem =~ /\\b${row}\\b/`;
    rows.push({ command, when, group: section });
    if (icon) rows.push({ command, when, group: `inline@${order}` });
  }
  return { commands, menus: { "view/title": titles, "view/item/context": rows } };
}

const path = new URL("../package.json", import.meta.url);
const current = readFileSync(path, "utf8");
const manifest = JSON.parse(current);
Object.assign(manifest.contributes, contributions(loadTable()));
const wanted = `${JSON.stringify(manifest, null, 2)}\n`;

if (!process.argv.includes("--check")) {
  writeFileSync(path, wanted);
} else if (wanted !== current) {
  console.error("package.json does not match src/commands/table.ts; run `npm run manifest`");
  process.exitCode = 1;
}
