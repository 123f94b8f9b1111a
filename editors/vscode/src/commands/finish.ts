// The end of a task: look at the work, merge it, remove it, bring it back.
import { join } from "node:path";
import * as vscode from "vscode";
import type { App } from "../app";
import { documentUri } from "../documents";
import { isFault } from "../fault";
import type { Session, Verdict } from "../protocol";
import { ref } from "../repos";
import { busy, capitalize, columns, confirm, count, sentences, tell } from "../ui";
import { invoke } from "./invoke";
import { nothing, pickSession } from "./kinds";
import { confirmingFullAccess } from "./questions";

export async function openWorktree(_: App, { path }: Session): Promise<void> {
  await vscode.commands.executeCommand("vscode.openFolder", vscode.Uri.file(path), { forceNewWindow: true });
}

export async function showChanges({ sidecar }: App, session: Session): Promise<void> {
  const diff = await busy(`Comparing ${session.name}`, sidecar.request("diff", ref(session)));
  if (diff.files.length === 0) nothing(`${session.name} has changed nothing.`);
  const version = Date.now();
  const pairs = diff.files.map(({ path, status, oldPath = path }) => {
    // As real files they would reach the window's linters, which run the configuration beside them.
    const now = documentUri(path, { kind: "worktree", file: join(diff.path, path), version });
    const base = documentUri(oldPath, { kind: "base", params: { ...ref(session), path: oldPath }, version: diff.base });
    return [now, status === "added" ? undefined : base, status === "deleted" ? undefined : now];
  });
  await vscode.commands.executeCommand("vscode.changes", `Changes in ${session.name}`, pairs);
}

export async function merge(app: App, session: Session, squash: boolean): Promise<void> {
  const { into, commit, notices } = await busy(
    `Merging ${session.name}`,
    app.sidecar.request("merge", { ...ref(session), squash }),
  );
  tell("Information", sentences(`Merged ${session.name} into ${into} as ${commit.slice(0, 7)}`, ...notices), {
    "Remove Session": () => remove(app, session),
  });
  await app.repos.reload();
}

export async function remove(app: App, session: Session, force = false): Promise<void> {
  try {
    const removed = await confirmingFullAccess((confirmFullAccess) =>
      busy(`Removing ${session.name}`, app.sidecar.request("removeSession", { ...ref(session), force, confirmFullAccess })),
    );
    tell("Information", sentences(`Removed ${session.name}`, ...removed.notices), { Restore: () => restore(app, removed) });
  } catch (error) {
    if (force || !isFault(error, "uncommitted", "teardown-failed", "needs-approval")) throw error;
    const alternative = isFault(error, "uncommitted") ? "Show Changes" : isFault(error, "needs-approval") ? "Review" : "Show Log";
    const detail = `${capitalize(error.data.message)}\n\nA removed session can be restored, with its work.`;
    switch (await confirm(`Remove ${session.name} anyway?`, detail, alternative, "Remove Anyway")) {
      case "Remove Anyway":
        return remove(app, session, true);
      case "Show Changes":
        return showChanges(app, session);
      case "Show Log":
        return app.documents.showLog(ref(session), false);
      case "Review":
        if (await app.reviewer.pending(ref(session))) await remove(app, session);
    }
  }
}

export async function restoreRemoved(app: App, repo: string): Promise<void> {
  await restore(app, await pickSession("Restore Session", await app.sidecar.request("listSessions", { repo, removed: true })));
}

async function restore({ sidecar }: App, removed: Session): Promise<void> {
  // By id, because several removed sessions can have one name.
  const session = await busy(
    `Restoring ${removed.name}`,
    sidecar.request("restoreSession", { repo: removed.repo, session: removed.id }),
  );
  const setup = { "Run Setup": () => invoke("runSetup", { repo: session.repo, session }) };
  tell("Information", `Restored ${session.name}.`, session.actions.includes("runSetup") ? setup : {});
}

/** Shows a dry run, and removes only when the user agrees to it. */
export async function prune({ sidecar, documents }: App, repo: string): Promise<void> {
  const show = async (dryRun: boolean) => {
    const { removed, kept } = await busy("Looking for merged sessions", sidecar.request("prune", { repo, dryRun }));
    await documents.showReport("Tyba prune", [
      ...verdicts(dryRun ? "Would go:" : "Removed:", removed),
      "",
      ...verdicts("Stays:", kept),
    ]);
    return removed.length;
  };
  const prunable = await show(true);
  if (prunable > 0) tell("Information", `${count(prunable, "session")} can be pruned.`, { Prune: () => show(false) });
}

function verdicts(heading: string, list: Verdict[]): string[] {
  return [heading, ...(list.length > 0 ? columns(list.map(({ name, reason }) => [name, reason])) : ["  nothing"])];
}
