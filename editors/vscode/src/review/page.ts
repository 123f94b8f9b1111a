// The page beside a file under review. It runs no script: each choice is a
// link that carries the hash of the version it was drawn for.
import type { ReviewFile } from "../protocol";
import { capitalize, escapeHtml } from "../ui/text";

export const answerCommand = "tybaSidecar.answerReview";

export type Answer = "pass" | "approve" | "fullAccess" | "revoke" | "edit";

export interface Page {
  file: ReviewFile;
  /** Whose file it is, such as a repository's or a session's name. */
  owner: string;
  /** The file changed while an earlier version was on screen. */
  replaced: boolean;
  stylesheet: string;
  cspSource: string;
}

const diffClasses: Record<string, string> = { "+": "added", "-": "removed", "@": "hunk" };

export function fileState({ problem, state, fullAccess }: ReviewFile): string {
  if (problem) return "cannot be approved";
  if (state === "approved") return fullAccess ? "approved, with full access" : "approved";
  return state === "changed" ? "changed since approval" : "needs approval";
}

export function reviewPage({ file, owner, replaced, stylesheet, cspSource }: Page): string {
  const facts = [capitalize(fileState(file)), owner, file.uncommitted && "uncommitted"].filter(Boolean).join(" · ");
  const warnings = [
    replaced && "The file changed while it was on screen. This is the new version.",
    file.problem,
    ...file.warnings,
  ];
  const offered = choices(file);
  return `<!DOCTYPE html>
<html lang="en">
<head>
  <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src ${cspSource}">
  <link rel="stylesheet" href="${stylesheet}">
</head>
<body>
  <h1>${escapeHtml(file.path)}</h1>
  <p class="facts">${escapeHtml(facts)}</p>
  ${warnings.map((text) => (text ? `<p class="warning">${escapeHtml(capitalize(text))}</p>` : "")).join("")}
  ${file.problem ? "" : `<p>${effect(file)}</p>`}
  <nav${replaced ? ' class="replaced"' : ""}>${offered.map(([answer, label]) => link(file, answer, label)).join("")}</nav>
  ${file.diff && `<h2>Since the last approval</h2><pre>${diffLines(file.diff)}</pre>`}
  ${offered.some(([answer]) => answer === "fullAccess") ? '<p class="note">Full access runs it outside the sandbox, with all that you can reach. It is for scripts that need Docker or a keychain.</p>' : ""}
  ${file.file ? `<p class="links">${link(file, "edit", "Edit this file")}</p>` : ""}
  ${file.sha256 && `<p class="facts hash">SHA-256 ${escapeHtml(file.sha256)}</p>`}
</body>
</html>`;
}

function effect({ state, script }: ReviewFile): string {
  if (state === "approved") return "The approval covers this exact text, in this repository.";
  return `It ${script ? "does not run" : "has no effect"} until you approve this exact text.`;
}

/** The refusing answer comes first. */
function choices(file: ReviewFile): [Answer, string][] {
  const approved = file.state === "approved";
  const offered: [Answer, string][] = [["pass", approved ? "Done" : "Go On Without It"]];
  if (file.problem) return offered;
  offered.push(approved ? ["revoke", "Revoke"] : ["approve", "Approve"]);
  if (file.script && !file.fullAccess) offered.push(["fullAccess", "Approve with Full Access"]);
  return offered;
}

function link(file: ReviewFile, answer: Answer, label: string): string {
  const args = encodeURIComponent(JSON.stringify([file.sha256, answer]));
  return `<a role="button" class="${answer}" href="command:${answerCommand}?${args}">${label}</a>`;
}

function diffLines(diff: string): string {
  const hunks = diff.replace(/^--- .*\n\+\+\+ .*\n/, "").trimEnd();
  return hunks
    .split("\n")
    .map((line) => `<div class="${diffClasses[line.charAt(0)] ?? ""}">${escapeHtml(line)}</div>`)
    .join("");
}
