// The views of the side bar. With several repositories, each groups its rows.
import * as vscode from "vscode";
import { needsUser, type Repo, type Repos } from "../repos";
import { count } from "../ui/text";
import { repoRow, type Row, scheduleRows, scriptRows } from "./rows";
import { sessionRows } from "./session-rows";

export function createTrees(repos: Repos): vscode.Disposable {
  const sessions = new Tree("sessions", repos, sessionRows);
  const trees = [sessions, new Tree("scripts", repos, scriptRows), new Tree("schedules", repos, scheduleRows)];
  let nextMinute: NodeJS.Timeout | undefined;
  const update = () => {
    for (const tree of trees) tree.update();
    const waiting = repos.sessions.filter(needsUser).length;
    sessions.view.badge = {
      value: waiting,
      tooltip: waiting > 0 ? `${count(waiting, "session")} waiting for you` : "",
    };
    // A waiting time is the only thing on screen that changes without news from the sidecar.
    clearTimeout(nextMinute);
    if (waiting > 0) nextMinute = setTimeout(update, 60_000);
  };
  return vscode.Disposable.from(...trees, repos.onChange(update), {
    dispose: () => clearTimeout(nextMinute),
  });
}

class Tree implements vscode.TreeDataProvider<Row> {
  readonly view: vscode.TreeView<Row>;
  private readonly changed = new vscode.EventEmitter<Row[] | undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private roots: Row[] = [];
  private readonly clicks = new Map<string, vscode.Disposable>();

  constructor(
    name: string,
    private readonly repos: Repos,
    private readonly rows: (repo: Repo) => Row[],
  ) {
    this.view = vscode.window.createTreeView(`tybaSidecar.${name}`, {
      treeDataProvider: this,
      canSelectMany: name === "sessions",
    });
  }

  getTreeItem(row: Row): Row {
    return { ...row, command: row.command && this.withoutArguments(row.command) };
  }

  getChildren(parent?: Row): Row[] {
    return parent ? (parent.children ?? []) : this.roots;
  }

  /** A button that is clicked while its row is redrawn loses that row, so only rows that differ are redrawn. */
  update(): void {
    const roots = this.currentRoots();
    const ids = (rows: Row[]) => rows.map(({ id }) => id).join("\n");
    if (ids(roots) !== ids(this.roots)) {
      this.roots = roots;
      return this.changed.fire(undefined);
    }
    const differing = this.roots.filter((row, index) => JSON.stringify(row) !== JSON.stringify(roots[index]));
    for (const row of differing) Object.assign(row, roots[this.roots.indexOf(row)]);
    if (differing.length > 0) this.changed.fire(differing);
  }

  dispose(): void {
    vscode.Disposable.from(this.view, ...this.clicks.values()).dispose();
  }

  /**
   * VS Code forgets the arguments of a row's command when it redraws the row, and a click at that
   * moment fails. Rows change all the time while agents work, so each click is a command of its own.
   */
  private withoutArguments({ command, title, arguments: given = [] }: vscode.Command): vscode.Command {
    const args: unknown[] = given;
    const id = `_${command} ${JSON.stringify(args)}`;
    if (!this.clicks.has(id)) {
      const click = () => vscode.commands.executeCommand(command, ...args);
      this.clicks.set(id, vscode.commands.registerCommand(id, click));
    }
    return { command: id, title };
  }

  private currentRoots(): Row[] {
    const { all } = this.repos;
    if (all.length === 1) return all.flatMap(this.rows);
    const groups = all.map((repo) => repoRow(repo, this.repos.name(repo.path), this.rows(repo)));
    return groups.filter(({ children }) => children?.length);
  }
}
