// The two tabs of a review: the whole text on the left, the choices on the right.
import { basename } from "node:path";
import * as vscode from "vscode";
import { documentUri } from "../addresses";
import { tabsOf } from "../documents";
import { ref } from "../offers";
import type { ReviewFile, ReviewParams, Session } from "../protocol";
import { answerCommand, reviewPage } from "./page";

/** Whose files are under review. */
export interface Source extends ReviewParams {
  repo: string;
  /** The name of the session, which `session` gives by id. */
  name?: string;
}

export function sourceOf(session: Session): Source {
  return { ...ref(session), name: session.name };
}

export class ReviewTabs {
  /** Resolves when either tab is closed. */
  readonly closed: Promise<void>;
  private markClosed: (() => void) | undefined;
  private readonly media: vscode.Uri;
  private panel: vscode.WebviewPanel | undefined;
  private text: vscode.Uri | undefined;
  private sha256: string | undefined;
  private readonly watching = vscode.window.tabGroups.onDidChangeTabs(({ closed }) => {
    if (closed.length > 0 && this.text && tabsOf(this.text).length === 0) this.close();
  });

  constructor(
    extension: vscode.Uri,
    private readonly source: Source,
  ) {
    this.media = vscode.Uri.joinPath(extension, "media");
    this.closed = new Promise((resolve) => (this.markClosed = resolve));
  }

  /** Shows a version of the file. Only the first takes the focus, since the user may be editing it. */
  async show(file: ReviewFile): Promise<void> {
    const replaced = this.sha256 !== undefined && this.sha256 !== file.sha256;
    if (this.sha256 !== file.sha256) await this.showText(file, replaced);
    this.sha256 = file.sha256;
    this.panel ??= this.createPanel(file);
    const { webview } = this.panel;
    const { name, base, repo } = this.source;
    const stylesheet = webview.asWebviewUri(vscode.Uri.joinPath(this.media, "page.css")).toString();
    webview.html = reviewPage({
      file,
      owner: name ?? base ?? basename(repo),
      replaced,
      stylesheet,
      cspSource: webview.cspSource,
    });
  }

  /** Opens the file itself in a third column, so that the review stays in sight. */
  async edit({ file }: ReviewFile): Promise<void> {
    if (file) await vscode.window.showTextDocument(vscode.Uri.file(file), { viewColumn: vscode.ViewColumn.Three });
  }

  close(): void {
    this.watching.dispose();
    this.panel?.dispose();
    this.markClosed?.();
  }

  async closeText(): Promise<void> {
    if (this.text) await vscode.window.tabGroups.close(tabsOf(this.text), true);
  }

  private async showText({ path, sha256 }: ReviewFile, replaced: boolean): Promise<void> {
    const uri = documentUri(path, { kind: "script", params: this.source, path, sha256 });
    const document = await vscode.languages.setTextDocumentLanguage(
      await vscode.workspace.openTextDocument(uri),
      "tyba-review",
    );
    const outdated = this.text ? tabsOf(this.text) : [];
    // The new text must not cover the editor in which the user is typing, so then it goes beside the choices.
    const covering = replaced && outdated.some(({ isActive, group }) => !isActive && group.isActive);
    const viewColumn = covering ? vscode.ViewColumn.Three : (outdated[0]?.group.viewColumn ?? vscode.ViewColumn.One);
    await vscode.window.showTextDocument(document, { viewColumn, preview: false, preserveFocus: replaced });
    const previous = this.text;
    this.text = uri;
    if (previous) await vscode.window.tabGroups.close(tabsOf(previous), true);
  }

  private createPanel({ path }: ReviewFile): vscode.WebviewPanel {
    const options = { enableCommandUris: [answerCommand], localResourceRoots: [this.media] };
    const panel = vscode.window.createWebviewPanel(
      "tybaSidecar.review",
      `Review ${basename(path)}`,
      vscode.ViewColumn.Two,
      options,
    );
    panel.onDidDispose(() => this.close());
    return panel;
  }
}
