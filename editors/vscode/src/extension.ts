// Wires the parts together. The extension shows and asks; the sidecar decides.
import * as vscode from "vscode";
import type { App } from "./app";
import type { Target } from "./commands/invoke";
import { commandId, commands } from "./commands/table";
import { Documents } from "./documents";
import { Repos } from "./repos";
import { Reviewer } from "./review";
import { Sidecar } from "./sidecar";
import { Terminals } from "./terminals";
import { reported } from "./ui";
import { alert } from "./views/alerts";
import { createStatusBar } from "./views/status-bar";
import { createTrees } from "./views/trees";

let active: Sidecar | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const sidecar = new Sidecar(context);
  const repos = new Repos(sidecar);
  const terminals = new Terminals(context, sidecar);
  const app: App = {
    sidecar,
    repos,
    terminals,
    documents: new Documents(context, sidecar),
    reviewer: new Reviewer(context, sidecar),
  };

  context.subscriptions.push(
    ...Object.entries(commands).map(([name, { run }]) =>
      vscode.commands.registerCommand(commandId(name), (target?: Target) =>
        reported(() => repos.settled.then(() => run(app, target))),
      ),
    ),
    createTrees(repos),
    createStatusBar(repos),
    repos.onTransition((transition) => alert(app, transition)),
    repos.onTransition((transition) => terminals.follow(transition)),
    repos.onLoad(() => {
      showState(repos.all.length > 0 ? "ready" : "no-repository");
      terminals.restore(repos.sessions);
    }),
    sidecar.onRunning((running) => (running ? repos.reload() : repos.clear().then(() => showState("stopped")))),
    vscode.workspace.onDidChangeWorkspaceFolders(() => repos.reload()),
  );
  sidecar.restart();
  active = sidecar;
}

export async function deactivate(): Promise<void> {
  await active?.stop();
}

/** Chooses what an empty view says. */
function showState(state: "ready" | "no-repository" | "stopped"): void {
  void vscode.commands.executeCommand("setContext", "tybaSidecar.state", state);
}
