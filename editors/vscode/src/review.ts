// The review of a .tyba/ file: the whole text on the left, the choices on the
// right. An answer counts only for the hash that is on screen.
import { basename } from "node:path";
import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import { documentUri, tabsOf } from "./documents";
import { isFault } from "./fault";
import type { ReviewFile, ReviewParams } from "./protocol";
import { type Answer, answerCommand, reviewPage } from "./review-page";
import type { Sidecar } from "./sidecar";
import { cancel } from "./ui";

type Outcome = Answer | "outdated" | "closed";

export class Reviewer {
  private readonly answers = new vscode.EventEmitter<{ sha256: string; answer: Answer }>();
  private panel: vscode.WebviewPanel | undefined;
  private previous: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly sidecar: Sidecar,
  ) {
    context.subscriptions.push(
      vscode.commands.registerCommand(answerCommand, (sha256: string, answer: Answer) => this.answers.fire({ sha256, answer })),
    );
  }

  /** Reviews each file that needs approval, and reports whether any got it. */
  async pending(source: ReviewParams): Promise<boolean> {
    const { files } = await this.sidecar.request("showScript", source);
    let approved = false;
    for (const { path } of files.filter(({ state }) => state !== "approved")) {
      if ((await this.file(source, path))?.state === "approved") approved = true;
    }
    return approved;
  }

  /** Reviews one file, and returns it as it stands afterwards. Closing the review cancels. */
  async file(source: ReviewParams, path: string): Promise<ReviewFile | undefined> {
    let file = await this.read(source, path);
    let replaced = false;
    while (file) {
      const answered = await this.apply(source, file, await this.ask(source, file, replaced));
      const now = await this.read(source, path);
      if (answered) return now;
      replaced = now?.sha256 !== file.sha256;
      file = now;
    }
    return undefined;
  }

  private async read(source: ReviewParams, path: string): Promise<ReviewFile | undefined> {
    const { files } = await this.sidecar.request("showScript", source);
    return files.find((file) => file.path === path);
  }

  /** Reports whether the outcome settled the review. */
  private async apply(source: ReviewParams, { path, sha256 }: ReviewFile, outcome: Outcome): Promise<boolean> {
    if (outcome === "closed") cancel();
    try {
      if (outcome === "revoke") await this.sidecar.request("revoke", { repo: source.repo, sha256 });
      if (outcome === "approve" || outcome === "fullAccess") {
        await this.sidecar.request("approve", { ...source, path, sha256, fullAccess: outcome === "fullAccess" });
      }
      return outcome !== "outdated";
    } catch (error) {
      if (isFault(error, "changed")) return false;
      throw error;
    }
  }

  /** Shows one version of a file until it is answered, closed or out of date. */
  private ask(source: ReviewParams, file: ReviewFile, replaced: boolean): Promise<Outcome> {
    // An earlier review gives way, and has closed its tabs before these open.
    this.panel?.dispose();
    const asking = this.previous.then(async () => {
      const uri = documentUri(file.path, { kind: "script", params: source, path: file.path, sha256: file.sha256 });
      const document = await vscode.languages.setTextDocumentLanguage(
        await vscode.workspace.openTextDocument(uri),
        "tyba-review",
      );
      await vscode.window.showTextDocument(document, { viewColumn: vscode.ViewColumn.One, preview: false });
      const panel = this.openPanel(source, file, replaced);
      try {
        return await this.outcome(panel, source, file, uri);
      } finally {
        panel.dispose();
        await vscode.window.tabGroups.close(tabsOf(uri));
      }
    });
    this.previous = Promise.allSettled([asking]);
    return asking;
  }

  private openPanel({ repo, session, base }: ReviewParams, file: ReviewFile, replaced: boolean): vscode.WebviewPanel {
    const media = vscode.Uri.joinPath(this.context.extensionUri, "media");
    this.panel = vscode.window.createWebviewPanel("tybaSidecar.review", `Review ${basename(file.path)}`, vscode.ViewColumn.Two, {
      enableCommandUris: [answerCommand],
      localResourceRoots: [media],
    });
    const { webview } = this.panel;
    const stylesheet = webview.asWebviewUri(vscode.Uri.joinPath(media, "review.css")).toString();
    const owner = session ?? base ?? basename(repo);
    webview.html = reviewPage({ file, owner, replaced, stylesheet, cspSource: webview.cspSource });
    return this.panel;
  }

  private async outcome(panel: vscode.WebviewPanel, source: ReviewParams, shown: ReviewFile, uri: vscode.Uri): Promise<Outcome> {
    const listeners: vscode.Disposable[] = [];
    try {
      return await new Promise((resolve, reject) => {
        const check = () =>
          this.read(source, shown.path).then((now) => {
            if (!isDeepStrictEqual(now, shown)) resolve("outdated");
          }, reject);
        listeners.push(
          panel.onDidDispose(() => resolve("closed")),
          vscode.window.tabGroups.onDidChangeTabs(() => {
            if (tabsOf(uri).length === 0) resolve("closed");
          }),
          this.sidecar.on("consentChanged", check),
          this.answers.event(({ sha256, answer }) => {
            if (sha256 === shown.sha256) resolve(answer);
          }),
        );
        // It may have changed while the tabs were opening.
        void check();
      });
    } finally {
      vscode.Disposable.from(...listeners).dispose();
    }
  }
}
