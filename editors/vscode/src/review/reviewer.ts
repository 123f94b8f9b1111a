// The review of a .tyba/ file. An answer counts only for the hash that is on screen.
import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import { isFault } from "../fault";
import type { ReviewFile } from "../protocol";
import { type Answer, answerCommand } from "./page";
import type { Sidecar } from "../sidecar";
import { cancel, reported } from "../ui/messages";
import { ReviewTabs, type Source } from "./tabs";

type Outcome = Exclude<Answer, "edit"> | "outdated" | "closed";

export class Reviewer {
  private readonly answers = new vscode.EventEmitter<{ sha256: string; answer: Answer }>();
  private current: ReviewTabs | undefined;
  private previous: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly sidecar: Sidecar,
  ) {
    context.subscriptions.push(
      vscode.commands.registerCommand(answerCommand, (sha256: string, answer: Answer) =>
        this.answers.fire({ sha256, answer }),
      ),
    );
  }

  /** Reviews each file that needs approval, and reports whether any got it. */
  async pending(source: Source): Promise<boolean> {
    const { files } = await this.sidecar.request("showScript", source);
    let approved = false;
    for (const { path } of files.filter(({ state }) => state !== "approved")) {
      if ((await this.file(source, path))?.state === "approved") approved = true;
    }
    return approved;
  }

  /** Reviews one file, and returns it as it stands afterwards. Closing the review cancels. */
  file(source: Source, path: string): Promise<ReviewFile | undefined> {
    // An earlier review gives way, and has closed its tabs before these open.
    this.current?.close();
    const reviewing = this.previous.then(async () => {
      const tabs = new ReviewTabs(this.context.extensionUri, source);
      this.current = tabs;
      try {
        return await this.converse(tabs, source, path);
      } finally {
        tabs.close();
        await tabs.closeText();
      }
    });
    this.previous = Promise.allSettled([reviewing]);
    return reviewing;
  }

  /** Shows each version of a file in turn, until one is answered. */
  private async converse(tabs: ReviewTabs, source: Source, path: string): Promise<ReviewFile | undefined> {
    let file = await this.read(source, path);
    while (file) {
      await tabs.show(file);
      const answered = await this.apply(source, file, await this.outcome(tabs, source, file));
      file = await this.read(source, path);
      if (answered) break;
    }
    return file;
  }

  private async read(source: Source, path: string): Promise<ReviewFile | undefined> {
    const { files } = await this.sidecar.request("showScript", source);
    return files.find((file) => file.path === path);
  }

  /** Reports whether the outcome ended the review. */
  private async apply(source: Source, { path, sha256 }: ReviewFile, outcome: Outcome): Promise<boolean> {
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

  /** Waits until the version that is shown is answered, closed or out of date. */
  private async outcome(tabs: ReviewTabs, source: Source, shown: ReviewFile): Promise<Outcome> {
    const listeners: vscode.Disposable[] = [];
    try {
      return await new Promise((resolve, reject) => {
        const check = () =>
          this.read(source, shown.path).then((now) => {
            if (!isDeepStrictEqual(now, shown)) resolve("outdated");
          }, reject);
        void tabs.closed.then(() => resolve("closed"));
        listeners.push(
          this.sidecar.on("consentChanged", check),
          this.answers.event(({ sha256, answer }) => {
            if (sha256 !== shown.sha256) return;
            if (answer === "edit") void reported(() => tabs.edit(shown));
            else resolve(answer);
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
