// Read-only documents. An address says how to fetch its text, so a document
// comes back after a reload.
import { lstat, readFile, readlink } from "node:fs/promises";
import * as vscode from "vscode";
import { paced } from "./pace";
import type { Methods, ReviewParams, SessionParams } from "./protocol";
import { ref } from "./repos";
import type { Sidecar } from "./sidecar";

const scheme = "tyba";
const largestShown = 4 << 20;
const notShown = "This file is binary, or too large to show.\n";

type Address =
  | { kind: "script"; params: ReviewParams; path: string; sha256: string }
  | { kind: "log"; params: Methods["readLog"][0] }
  // VS Code keeps a document by its address, so `version` tells these from earlier ones.
  | { kind: "base"; params: Methods["readBase"][0]; version: string }
  | { kind: "worktree"; file: string; version: number }
  | { kind: "report"; text: string };

export function documentUri(name: string, address: Address): vscode.Uri {
  return vscode.Uri.from({ scheme, path: `/${name}`, query: JSON.stringify(address) });
}

export function tabsOf(uri: vscode.Uri): vscode.Tab[] {
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  return tabs.filter(({ input }) => input instanceof vscode.TabInputText && input.uri.toString() === uri.toString());
}

function logUri({ repo, session }: SessionParams, agent: boolean): vscode.Uri {
  return documentUri(`${session} ${agent ? "agent" : "setup"}.log`, { kind: "log", params: { repo, session, agent } });
}

export class Documents implements vscode.TextDocumentContentProvider {
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;
  private readonly staleLogs = new Set<string>();
  // Output carries no offset, so reading a log again is the only way to neither lose nor repeat a line.
  private readonly rereadLogs = paced(250, () => {
    for (const uri of this.staleLogs) this.changed.fire(vscode.Uri.parse(uri));
    this.staleLogs.clear();
  });

  constructor(
    context: vscode.ExtensionContext,
    private readonly sidecar: Sidecar,
  ) {
    context.subscriptions.push(
      vscode.workspace.registerTextDocumentContentProvider(scheme, this),
      vscode.workspace.onDidChangeTextDocument(followLog),
      sidecar.on("output", (output) => this.logChanged(output, output.agent ?? false)),
      sidecar.on("sessionChanged", (session) => {
        if (session.removed) return;
        this.logChanged(ref(session), false);
        this.logChanged(ref(session), true);
      }),
    );
  }

  async showReport(title: string, lines: string[]): Promise<void> {
    await vscode.window.showTextDocument(documentUri(title, { kind: "report", text: lines.join("\n") }));
  }

  async showLog(session: SessionParams, agent: boolean): Promise<void> {
    revealEnd(await vscode.window.showTextDocument(logUri(session, agent)));
    // VS Code ignores a change to a document that it is still opening.
    this.logChanged(session, agent);
  }

  async provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    const address = JSON.parse(uri.query) as Address;
    switch (address.kind) {
      case "script": {
        const { files } = await this.sidecar.request("showScript", address.params);
        const file = files.find(({ path, sha256 }) => path === address.path && sha256 === address.sha256);
        if (!file) throw new Error(`${address.path} has changed; review it again`);
        return file.display;
      }
      case "log":
        return (await this.sidecar.request("readLog", address.params)).text;
      case "base": {
        const { content, binary } = await this.sidecar.request("readBase", address.params);
        return binary ? notShown : content;
      }
      case "worktree":
        return readWorktreeFile(address.file);
      case "report":
        return address.text;
    }
  }

  private logChanged(session: SessionParams, agent: boolean): void {
    this.staleLogs.add(logUri(session, agent).toString());
    this.rereadLogs();
  }
}

/** A link reads as its target, as it does in git. */
async function readWorktreeFile(path: string): Promise<string> {
  const stats = await lstat(path);
  if (stats.isSymbolicLink()) return readlink(path);
  if (!stats.isFile() || stats.size > largestShown) return notShown;
  const text = await readFile(path, "utf8");
  return text.includes("\0") ? notShown : text;
}

function revealEnd(editor: vscode.TextEditor): void {
  editor.revealRange(editor.document.lineAt(editor.document.lineCount - 1).range);
}

/** Keeps the end of a log in view, unless the user has scrolled away from it. */
function followLog({ document, contentChanges: [change] }: vscode.TextDocumentChangeEvent): void {
  if (document.uri.scheme !== scheme || !change) return;
  for (const editor of vscode.window.visibleTextEditors) {
    const sawEnd = editor.visibleRanges.some(({ end }) => end.line >= change.range.end.line - 1);
    if (editor.document === document && sawEnd) revealEnd(editor);
  }
}
