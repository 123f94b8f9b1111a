// A page of several answers. VS Code's own input box takes one line, and forgets
// the earlier answers of a dialogue when a later one is refused.
import * as vscode from "vscode";
import type { Buttons } from "../offers";
import type { FromPage, ToPage } from "../webview/messages";
import { type Form, formPage } from "./form-page";
import { curesOf, explain, reported } from "./messages";

export class Forms {
  private readonly media: vscode.Uri;

  constructor(private readonly extension: vscode.Uri) {
    this.media = vscode.Uri.joinPath(extension, "media");
  }

  /** Shows a form until `accept` succeeds. What it throws is shown in the form, which keeps every answer. */
  async ask<Name extends string, T>(
    form: Form<Name>,
    accept: (answers: Record<Name, string>) => Thenable<T>,
  ): Promise<T> {
    const panel = this.open(form);
    let cures: Buttons = {};
    const refuse = (error: unknown) => {
      cures = curesOf(error);
      const refusal = error instanceof vscode.CancellationError ? "" : explain(error);
      const message: ToPage = { refusal, offers: Object.keys(cures) };
      panel.reveal();
      void panel.webview.postMessage(message);
    };
    try {
      return await new Promise<T>((resolve, reject) => {
        let submitted = false;
        let closed = false;
        panel.onDidDispose(() => {
          closed = true;
          // What was submitted goes on without its form.
          if (!submitted) reject(new vscode.CancellationError());
        });
        panel.webview.onDidReceiveMessage(async (message: FromPage) => {
          if (message.kind === "cancel") return void panel.dispose();
          if (message.kind === "link") return reported(() => form.links?.[message.index]?.run());
          if (message.kind === "offer") return reported(() => cures[message.label]?.());
          submitted = true;
          try {
            resolve(await accept(message.answers));
          } catch (error) {
            submitted = false;
            if (closed) reject(error instanceof Error ? error : new Error(String(error)));
            else refuse(error);
          }
        });
      });
    } finally {
      panel.dispose();
    }
  }

  private open(form: Form<string>): vscode.WebviewPanel {
    const script = vscode.Uri.joinPath(this.extension, "out", "form.js");
    const panel = vscode.window.createWebviewPanel("tybaSidecar.form", form.title, vscode.ViewColumn.Active, {
      enableScripts: true,
      enableForms: true,
      retainContextWhenHidden: true,
    });
    const { webview } = panel;
    webview.html = formPage(form, {
      cspSource: webview.cspSource,
      script: webview.asWebviewUri(script).toString(),
      stylesheet: webview.asWebviewUri(vscode.Uri.joinPath(this.media, "page.css")).toString(),
    });
    return panel;
  }
}
