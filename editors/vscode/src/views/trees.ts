// The views of the side bar. With several repositories, each groups its rows.
import * as vscode from "vscode";
import { paced } from "../pace";
import type { Repo, Repos } from "../repos";
import { count } from "../ui";
import { repoRow, type Row, scheduleRows, scriptRows, sessionRows } from "./rows";

export function createTrees(repos: Repos): vscode.Disposable {
  const sessions = createTree("sessions", repos, sessionRows);
  const schedules = createTree("schedules", repos, scheduleRows);
  const loadDetails = paced(2000, async () => {
    if (sessions.visible || schedules.visible) await repos.loadDetails();
  });
  // Edits, commits and skipped runs come with no notification.
  const poll = setInterval(() => vscode.window.state.focused && loadDetails(), 10_000);
  return vscode.Disposable.from(
    { dispose: () => clearInterval(poll) },
    sessions,
    schedules,
    createTree("scripts", repos, scriptRows),
    sessions.onDidChangeVisibility(loadDetails),
    schedules.onDidChangeVisibility(loadDetails),
    vscode.window.onDidChangeWindowState(({ focused }) => focused && loadDetails()),
    repos.onLoad(loadDetails),
    repos.onTransition(loadDetails),
    repos.onChange(() => {
      const asking = repos.sessions.filter(({ agent }) => agent.activity === "attention").length;
      sessions.badge = { value: asking, tooltip: `${count(asking, "agent")} asking for attention` };
    }),
  );
}

function createTree(view: string, repos: Repos, rows: (repo: Repo) => Row[]): vscode.TreeView<Row> {
  // A button that is clicked during a refresh loses its row, so a tree refreshes only when it differs.
  let shown = "";
  const differs = (): boolean => {
    const before = shown;
    shown = JSON.stringify(repos.all.map((repo) => [repo.path, rows(repo)]));
    return shown !== before;
  };
  const treeDataProvider: vscode.TreeDataProvider<Row> = {
    onDidChangeTreeData: (refresh) =>
      repos.onChange(() => {
        if (differs()) refresh();
      }),
    getTreeItem: (row) => row,
    getChildren: (parent) => {
      if (!parent && repos.all.length > 1) return repos.all.filter((repo) => rows(repo).length > 0).map(repoRow);
      return repos.all.filter(({ path }) => !parent || path === parent.repo).flatMap(rows);
    },
  };
  return vscode.window.createTreeView(`tybaSidecar.${view}`, { treeDataProvider });
}
